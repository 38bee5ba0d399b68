#include "formats/package/delivery.h"

#include "formats/package/context.h"
#include "formats/package/packing_list.h"
#include "io/file_source.h"

namespace j2kcuda::package {
namespace {

std::vector<std::filesystem::path> folders_of(const Location& location) {
  std::error_code error;
  if (location.path.empty()) fail(StatusCode::kBadArgument, "no location is given");
  const std::filesystem::file_status status = std::filesystem::status(location.path, error);
  if (error) fail(StatusCode::kBadArgument, location.path.string(), " cannot be read: ", error.message());
  std::filesystem::path folder = location.path;
  if (!is_directory(status)) {
    if (!names_package(location.path))
      fail(StatusCode::kInvalid, location.path.string(), " is neither a folder nor a composition playlist");
    folder = folder_around(location.path);
  }
  std::vector folders{folder};
  folders.insert(folders.end(), location.bases.begin(), location.bases.end());
  return folders;
}

std::string list_of(std::span<const Composition> compositions) {
  std::string list;
  for (const Composition& composition : compositions)
    list += concat(list.empty() ? "" : ", ", uuid_text(composition.id), " ", quoted_text(composition.title));
  return list;
}

}  // namespace

bool names_package(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::string root = xml_root_of(path);
  return std::filesystem::is_directory(path, ignored) || root == kPlaylistRoot || root == "AssetMap";
}

Delivery::Delivery(const Location& location) : assets_(folders_of(location)) {
  for (const std::filesystem::path& path : find_playlists(location.path)) {
    const Status status = guarded([&] {
      in_file(path, [&] {
        compositions_.push_back(read_playlist(read_xml(FileSource(path, FileSource::kNoHelpers))));
      });
    });
    if (!status.ok()) failures_.push_back(status);
  }
  const auto is_unwanted = [&, id = parse_uuid(location.playlist)](const Composition& composition) {
    return !location.playlist.empty() && composition.id != id && composition.title != location.playlist;
  };
  const bool has_none = std::ranges::all_of(compositions_, is_unwanted);
  if (has_none && !failures_.empty()) throw Error(failures_[0].code, failures_[0].message);
  if (!location.playlist.empty()) failures_.clear();
  if (has_none)
    fail(StatusCode::kBadArgument, "it has no playlist with the id or title ", quoted_text(location.playlist),
         ", only ", list_of(compositions_));
  std::erase_if(compositions_, is_unwanted);
}

std::vector<std::filesystem::path> Delivery::find_playlists(const std::filesystem::path& named) const {
  constexpr size_t kMaxPlaylists = 1000;
  if (xml_root_of(named) == kPlaylistRoot) return {named};
  std::vector<std::filesystem::path> playlists;
  std::set<std::filesystem::path> seen;
  std::string unreadable;
  std::error_code ignored;
  for (const MappedAsset& asset : assets_.own()) {
    if (!seen.insert(asset.path.lexically_normal()).second) continue;
    const std::string root = xml_root_of(asset.path);
    if (root == kPlaylistRoot) playlists.push_back(asset.path);
    if (root.empty() && asset.path.extension() == ".xml" && unreadable.empty())
      unreadable = concat(
          "; ", asset.path.filename().string(),
          std::filesystem::exists(asset.path, ignored) ? " does not start as XML must" : " is missing");
  }
  if (playlists.empty())
    fail(StatusCode::kInvalid, "its asset map leads to no composition playlist", unreadable);
  if (playlists.size() > kMaxPlaylists)
    fail(StatusCode::kTooLarge, "it has more than ", kMaxPlaylists, " playlists");
  return playlists;
}

const Composition& Delivery::only_composition() const {
  if (!failures_.empty())
    fail(failures_[0].code, failures_[0].message,
         "; cpl can pick another playlist: ", list_of(compositions_));
  if (compositions_.size() > 1)
    fail(StatusCode::kBadArgument, "it has ", compositions_.size(),
         " playlists, so pick one with cpl, by its id or title: ", list_of(compositions_));
  return compositions_.front();
}

}  // namespace j2kcuda::package
