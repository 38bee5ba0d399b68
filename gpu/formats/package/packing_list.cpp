#include "formats/package/packing_list.h"

#include "formats/package/context.h"
#include "io/file_source.h"

namespace j2kcuda::package {

std::string xml_root_of(const std::filesystem::path& path) {
  std::string root;
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    guarded([&] { root = xml_root_name(FileSource(path, FileSource::kNoHelpers)); });
  return root;
}

std::string hash_in(const XmlElement& asset) {
  std::string hash = asset["Hash"].text;
  std::erase_if(hash, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return hash;
}

std::vector<PackedAsset> read_packing_lists(const AssetMap& map) {
  std::vector<PackedAsset> assets;
  for (const MappedAsset& file : map.own()) {
    if (xml_root_of(file.path) != kPackingListRoot) continue;
    in_file(file.path, [&] {
      const XmlDocument list = read_xml(FileSource(file.path, FileSource::kNoHelpers));
      for (const XmlElement& element : list["AssetList"].children) {
        if (assets.size() == kMaxAssets)
          fail(StatusCode::kTooLarge, "it lists more than ", kMaxAssets, " assets");
        PackedAsset& asset = assets.emplace_back(PackedAsset{read_uuid(element, "Id"), {hash_in(element)}});
        const std::string& size = element["Size"].text;
        std::from_chars(size.data(), size.data() + size.size(), asset.digest.size);
      }
    });
  }
  if (assets.empty())
    fail(StatusCode::kInvalid, "its asset map leads to no packing list that names an asset");
  return assets;
}

std::vector<Digest> promised_digests(const std::filesystem::path& file) {
  std::vector<Digest> digests;
  guarded([&] {
    const AssetMap map(std::array{folder_around(file)});
    for (const PackedAsset& packed : read_packing_lists(map)) {
      const MappedAsset* asset = map.find(packed.id);
      if (asset != nullptr && asset->path.lexically_normal() == file) digests.push_back(packed.digest);
    }
  });
  return digests;
}

void require_digests(const std::filesystem::path& file, std::span<const Digest> digests,
                     const std::atomic<bool>* is_cancelled) {
  if (!digests.empty() && std::ranges::count(digests, digest_of(file, is_cancelled)) != std::ssize(digests))
    fail(StatusCode::kInvalid, "its hash or size is not the packing list's, so it is damaged");
}

}  // namespace j2kcuda::package
