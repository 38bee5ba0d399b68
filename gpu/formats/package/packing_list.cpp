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

}  // namespace j2kcuda::package
