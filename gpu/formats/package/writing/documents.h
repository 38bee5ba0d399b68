// The XML of a new package: its playlist, its packing list and its asset map.
#pragma once

#include <functional>

#include "formats/mxf/writing/picture_writer.h"
#include "formats/mxf/writing/sound_writer.h"
#include "formats/package/hashing.h"

namespace j2kcuda::package {

struct PackageSettings {
  std::string location;
  mxf::Application application = mxf::Application::kDcp;
  mxf::Naming naming;
  std::string kind = "feature";
  std::string issuer = "j2kcuda";
  uint32_t reel_seconds = 0;  // 0 for one picture file.
};

struct WrittenFile {
  std::string name;
  mxf::WrittenTrack track;
  Digest digest;
};

struct Contents {
  mxf::PictureFormat format;
  std::vector<WrittenFile> pictures;  // They play one after another.
  std::vector<WrittenFile> sounds;    // Each plays beside all of those, and is at least as long.
  uint64_t repeats = 0;               // Of the last frame, after it has played.
};

// The asset map comes last, since it is what makes a folder a package. `name_file` gives each file's path.
// Throws.
void write_documents(const PackageSettings& settings, const Contents& contents,
                     const std::function<std::filesystem::path(const std::string&)>& name_file);

}  // namespace j2kcuda::package
