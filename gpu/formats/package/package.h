// A composition whose files have all been found and looked into, ready to be played.
#pragma once

#include "formats/encryption/decryptor.h"
#include "formats/package/delivery.h"
#include "formats/package/timeline.h"
#include "formats/package/track_file.h"

namespace j2kcuda::package {

struct Asset {
  std::filesystem::path path;
  mxf::Track track;
  std::shared_ptr<const encryption::Decryptor> decryptor;  // If it is encrypted, once it is unlocked.
};

// Null for a track in the clear. Throws unless the settings lead to the right key.
std::shared_ptr<const encryption::Decryptor> unlock_track(TrackFile& file,
                                                          const encryption::KeySettings& settings);

// It holds no file open. Its methods throw.
class Package {
 public:
  // The error names all assets that are missing.
  Package(const AssetMap& map, Composition composition, const mxf::Warn& warn);
  Package(const Package&) = delete;
  Package& operator=(const Package&) = delete;

  // Tries the key of each encrypted file. If there is none, the keys are not even read.
  void unlock(const encryption::KeySettings& settings);

  [[nodiscard]] const Composition& composition() const { return composition_; }
  [[nodiscard]] const std::map<Uuid, Asset>& assets() const { return assets_; }
  [[nodiscard]] const std::optional<Timeline>& pictures() const { return pictures_; }
  [[nodiscard]] const std::vector<Timeline>& sounds() const { return sounds_; }

 private:
  const Composition composition_;
  std::map<Uuid, Asset> assets_;
  std::optional<Timeline> pictures_;
  std::vector<Timeline> sounds_;
};

}  // namespace j2kcuda::package
