// Which of a picture's metadata an encoded result can hold.
#pragma once

#include <j2kcuda/encode_settings.h>

#include <utility>

#include "formats/j2k/metadata_boxes.h"
#include "formats/j2k/profiles.h"
#include "stages/image/colour/icc.h"

namespace j2kcuda {

// The kinds that it has, but for the ICC profile, as a list for a message.
inline std::string name_metadata(const Metadata& metadata) {
  const std::pair<bool, const char*> kinds[] = {
      {metadata.pixels_per_metre[0] > 0, "resolution or pixel shape"},
      {!metadata.exif.empty(), "Exif"},
      {!metadata.xmp.empty(), "XMP"},
      {!metadata.iptc.empty(), "IPTC"},
      {!metadata.source_chunks.empty(), "text or other chunks"}};
  std::string names;
  for (const auto& [is_there, name] : kinds) {
    if (is_there) names += (names.empty() ? "" : ", ") + std::string(name);
  }
  return names;
}

// A cap is for the picture, so metadata may take only a quarter of it. 0 is no cap.
inline bool crowds_cap(size_t metadata_bytes, uint64_t cap) { return cap != 0 && metadata_bytes > cap / 4; }

// Takes out what the result cannot hold. Returns what is lost by that, as a clause; nothing is by an sRGB
// profile.
inline std::string fit_metadata(Metadata& metadata, bool is_grey, Container container, Coder coder,
                                Profile profile, uint64_t max_bytes) {
  std::string loss;
  std::vector<uint8_t>& icc = metadata.icc_profile;
  const bool is_bare = container != Container::kFile;
  const char* obstacle =
      is_cinema(profile)
          ? "cinema X'Y'Z' cannot be made of a picture with an ICC profile; convert it to sRGB first"
      : is_bare ? "a bare codestream cannot hold its ICC profile; write JP2 or JPH"
      : coder != Coder::kHt && !is_restricted_profile(icc)
          ? "JP2 cannot hold an ICC profile of its kind; write JPH"
          : nullptr;
  const ProfileKind kind = icc.empty() ? ProfileKind::kUnfit : judge_icc_profile(icc, is_grey);
  if (obstacle != nullptr && kind == ProfileKind::kOther) loss = obstacle;
  if (obstacle != nullptr || kind == ProfileKind::kUnfit) icc.clear();
  const std::string names = name_metadata(metadata);
  if (is_bare && std::exchange(metadata, {}) != Metadata() && loss.empty())
    loss = "a bare codestream cannot hold its " + names + "; write JP2 or JPH";
  // The least known kind is left out first.
  const auto is_too_large = [&] {
    return max_bytes != 0 && crowds_cap(write_metadata_boxes(metadata).size(), max_bytes);
  };
  if (!is_too_large()) return loss;
  metadata.source_chunks.clear();
  if (is_too_large()) {
    metadata.exif = exif_of_orientation(read_orientation(metadata.exif));
    metadata.xmp.clear();
    metadata.iptc.clear();
  }
  return "its " + names + " would take over a quarter of the cap";
}

}  // namespace j2kcuda
