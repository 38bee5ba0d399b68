#include "formats/package/asset_map.h"

#include <libxml/uri.h>

#include "formats/package/context.h"
#include "io/file_source.h"

namespace j2kcuda::package {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_path(const fs::path& path, const char* how) {
  fail(StatusCode::kInvalid, "the asset path ", quoted_text(path.string()), how, " out of its package");
}

void check_stays_inside(const fs::path& path) {
  const fs::path plain = path.lexically_normal();
  if (path.is_absolute() || (!plain.empty() && *plain.begin() == "..")) refuse_path(path, " leads");
}

// A path is a URI, but many writers put a file's name there as it is, and some with backslashes.
fs::path find_file(const fs::path& folder, const fs::path& written) {
  if (std::error_code ignored; fs::exists(folder / written, ignored)) return written;
  const std::unique_ptr<char, xmlFreeFunc> unescaped(xmlURIUnescapeString(written.c_str(), 0, nullptr),
                                                     xmlFree);
  std::string path = unescaped ? unescaped.get() : "";
  std::ranges::replace(path, '\\', '/');
  check_stays_inside(path);
  return path;
}

bool lies_in_any(const fs::path& path, std::span<const fs::path> folders) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
  });
}

}  // namespace

std::vector<MappedAsset> read_asset_list(const XmlDocument& map) {
  constexpr size_t kLongestPath = 4096;
  if (map.name != "AssetMap") fail(StatusCode::kInvalid, "it is no asset map");
  const std::vector<XmlElement>& listed = map["AssetList"].children;
  if (listed.size() > kMaxAssets) fail(StatusCode::kTooLarge, "it lists more than ", kMaxAssets, " assets");
  std::vector<MappedAsset> assets;
  for (const XmlElement& element : listed) {
    if (element.name != "Asset") continue;
    const XmlElement& chunk = element["ChunkList"]["Chunk"];
    std::string_view path = chunk["Path"].text;
    // Interop's paths may be file URIs, whose root is the package.
    for (const std::string_view scheme : {"file:///", "file://", "file:"}) {
      if (path.starts_with(scheme)) path.remove_prefix(scheme.size());
    }
    const Uuid id = read_uuid(element, "Id");
    if (path.empty() || path.size() > kLongestPath)
      fail(StatusCode::kInvalid, "asset ", uuid_text(id), " has no usable path");
    MappedAsset& asset =
        assets.emplace_back(MappedAsset{id, path, 0, element["ChunkList"].children.size() > 1});
    check_stays_inside(asset.path);
    const std::string& length = chunk["Length"].text;
    std::from_chars(length.data(), length.data() + length.size(), asset.stated_bytes);
  }
  return assets;
}

fs::path asset_map_in(const fs::path& folder) {
  // Copying from a disk with short names may have changed the case.
  for (const char* name : {"ASSETMAP.xml", "ASSETMAP", "ASSETMAP.XML", "assetmap.xml", "assetmap"}) {
    if (std::error_code ignored; fs::is_regular_file(folder / name, ignored)) return folder / name;
  }
  return {};
}

std::filesystem::path folder_around(const std::filesystem::path& file) {
  std::error_code ignored;
  std::filesystem::path own = std::filesystem::absolute(file, ignored).parent_path();
  for (std::filesystem::path above = own;; above = above.parent_path()) {
    if (!asset_map_in(above).empty()) return above;
    if (!above.has_relative_path()) return own;
  }
}

AssetMap::AssetMap(std::span<const fs::path> folders) {
  std::error_code error;
  std::vector<fs::path> roots;
  for (const fs::path& folder : folders) {
    roots.push_back(fs::canonical(folder, error));
    if (error) fail(StatusCode::kBadArgument, folder.string(), " cannot be read: ", error.message());
  }
  for (size_t i = 0; i < folders.size(); ++i) {
    const fs::path map = asset_map_in(folders[i]);
    if (map.empty())
      fail(StatusCode::kInvalid, folders[i].string(),
           " is no package, since it holds neither ASSETMAP.xml nor ASSETMAP");
    in_file(map, [&] {
      for (MappedAsset& asset : read_asset_list(read_xml(FileSource(map, FileSource::kNoHelpers)))) {
        const fs::path below = find_file(folders[i], asset.path);
        asset.path = folders[i] / below;
        if (const fs::path real = fs::canonical(asset.path, error); !error && !lies_in_any(real, roots))
          refuse_path(below, " is a link that leads");
        if (i == 0) own_.push_back(asset);
        const auto [known, is_new] = all_.try_emplace(asset.id, asset);
        if (!is_new && !fs::exists(known->second.path, error)) known->second = asset;
      }
    });
  }
}

const MappedAsset* AssetMap::find(const Uuid& id) const {
  const auto found = all_.find(id);
  return found != all_.end() ? &found->second : nullptr;
}

}  // namespace j2kcuda::package
