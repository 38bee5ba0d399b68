// The sizes and hashes that a package's packing lists promise (SMPTE ST 429-8, ST 2067-2).
#pragma once

#include "formats/package/asset_map.h"
#include "formats/package/hashing.h"

namespace j2kcuda::package {

constexpr const char* kPackingListRoot = "PackingList";

struct PackedAsset {
  Uuid id;
  Digest digest;
};

// Empty if it is no XML file.
std::string xml_root_of(const std::filesystem::path& path);

// Base64 may be broken into lines.
std::string hash_in(const XmlElement& asset);

// Of all its packing lists. Throws, also if it has none.
std::vector<PackedAsset> read_packing_lists(const AssetMap& map);

// What the package around a file promises of it, if there is one that can be read. The path is canonical.
std::vector<Digest> promised_digests(const std::filesystem::path& file);

// Throws unless the file has each of them. With none it is not read.
void require_digests(const std::filesystem::path& file, std::span<const Digest> digests,
                     const std::atomic<bool>* is_cancelled);

}  // namespace j2kcuda::package
