// Which of a picture's metadata an encoded result can hold.
#pragma once

#include <j2kcuda/encode_settings.h>

#include <utility>

#include "formats/j2k/metadata_boxes.h"
#include "formats/j2k/profiles.h"
#include "stages/image/colour/icc.h"

namespace j2kcuda {

// Takes out what the result cannot hold. Returns what is lost by that, as a clause; nothing is by an sRGB
// profile.
inline std::string fit_metadata(Metadata& metadata, bool is_grey, Container container, Coder coder,
                                Profile profile) {
  std::string loss;
  std::vector<uint8_t>& icc = metadata.icc_profile;
  const bool is_bare = container != Container::kFile;
  const char* obstacle =
      is_cinema(profile)
          ? "cinema X'Y'Z' cannot be made of a picture with an ICC profile; convert it to sRGB first"
      : is_bare ? "a bare codestream cannot hold its ICC profile; write a file"
      : coder != Coder::kHt && !is_restricted_profile(icc)
          ? "JP2 cannot hold an ICC profile of its kind; write JPH"
          : nullptr;
  const ProfileKind kind = icc.empty() ? ProfileKind::kUnfit : judge_icc_profile(icc, is_grey);
  if (obstacle != nullptr && kind == ProfileKind::kOther) loss = obstacle;
  if (obstacle != nullptr || kind == ProfileKind::kUnfit) icc.clear();
  if (is_bare && std::exchange(metadata, {}) != Metadata() && loss.empty())
    loss = "a bare codestream cannot hold its resolution, Exif, XMP, text or other metadata; write a file";
  return loss;
}

}  // namespace j2kcuda
