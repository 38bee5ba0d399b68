// Turns a picture's format and the user's settings into what its codestream will be.
#pragma once

#include <j2kcuda/encode_settings.h>

#include "formats/j2k/header_writer.h"
#include "formats/j2k/profiles.h"
#include "stages/image/pixel_format.h"

namespace j2kcuda {

struct InputFormat {
  int width = 0;
  int height = 0;
  PixelFormat pixels;   // Its signal counts in full.
  bool is_xyz = false;  // In the channels of RGB.
  bool is_v210 = false;
  // These count only in converting to X'Y'Z'.
  Siting siting = kVideoSiting;
  Scan scan = Scan::kProgressive;
  // These count only in the headers. Signed samples lie in memory with half their range added.
  Interlacing interlacing = Interlacing::kNone;
  int orientation = kUpright;
  bool is_signed = false;
  std::vector<uint8_t> icc_profile;
  std::array<double, 2> pixels_per_metre{};

  bool operator==(const InputFormat&) const = default;
};

struct EncodeChoices {
  CodestreamParameters parameters;
  ByteCaps caps;
  bool converts_to_cinema = false;
  double squared_error = 0;  // The most that quantisation may add to a sample on average; 0 for no target.
};

// The lower of a cap in bytes and one in kbit/s, each 0 if unset. Throws kBadArgument for a bitrate with no
// frame rate.
uint64_t frame_cap(uint32_t bitrate, uint64_t max_bytes, FrameRate rate);

// Throws kBadArgument for settings that contradict each other. Profiles' rules are not checked.
EncodeChoices choose_encoding(const InputFormat& input, const EncodeSettings& settings);

}  // namespace j2kcuda
