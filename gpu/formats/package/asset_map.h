// Which file holds each asset of a package (SMPTE ST 429-9, and Interop's forerunner of it).
#pragma once

#include <filesystem>

#include "formats/package/uuid.h"

namespace j2kcuda::package {

constexpr size_t kMaxAssets = 100'000;

struct MappedAsset {
  Uuid id;
  std::filesystem::path path;
  uint64_t stated_bytes = 0;  // 0 if the map does not say.
  bool is_split = false;      // Into several chunks.
};

// The paths are as the map writes them, and relative. Throws, also if one leads out of the package.
std::vector<MappedAsset> read_asset_list(const XmlDocument& map);

// Empty if the folder has none.
std::filesystem::path asset_map_in(const std::filesystem::path& folder);

// The nearest folder above the file that has an asset map, or else its own.
std::filesystem::path folder_around(const std::filesystem::path& file);

class AssetMap {
 public:
  // The package's own folder comes first, then those that it draws on. Throws.
  explicit AssetMap(std::span<const std::filesystem::path> folders);

  // Those of the first folder. Their files need not exist.
  [[nodiscard]] const std::vector<MappedAsset>& own() const { return own_; }

  // From the first package that has the file, or else the first that lists it. Null if none does.
  [[nodiscard]] const MappedAsset* find(const Uuid& id) const;

 private:
  std::vector<MappedAsset> own_;
  std::map<Uuid, MappedAsset> all_;
};

}  // namespace j2kcuda::package
