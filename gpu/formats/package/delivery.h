// Finds a package's playlists and assets from the folder or playlist that a user names.
#pragma once

#include "formats/package/asset_map.h"
#include "formats/package/playlist.h"

namespace j2kcuda::package {

struct Location {
  std::filesystem::path path;  // A folder, a playlist or an asset map.
  std::string playlist;        // The id or title of one; may be empty.
  std::vector<std::filesystem::path> bases;
};

// Whether it is a folder, or a file that a package may be named by.
bool names_package(const std::filesystem::path& path);

// Its methods throw.
class Delivery {
 public:
  explicit Delivery(const Location& location);

  [[nodiscard]] const AssetMap& assets() const { return assets_; }

  // All of the package's that can be read, or those that the location picks. There is at least one.
  [[nodiscard]] const std::vector<Composition>& compositions() const { return compositions_; }
  // Why the others cannot. Empty if one was picked.
  [[nodiscard]] const std::vector<Status>& failures() const { return failures_; }

  // If there are several, the error lists them.
  [[nodiscard]] const Composition& only_composition() const;

 private:
  [[nodiscard]] std::vector<std::filesystem::path> find_playlists(const std::filesystem::path& named) const;

  AssetMap assets_;
  std::vector<Composition> compositions_;
  std::vector<Status> failures_;
};

}  // namespace j2kcuda::package
