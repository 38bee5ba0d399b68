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
  // These count only in the headers. Signed samples have half their range added, unless they are whole words.
  Interlacing interlacing = Interlacing::kNone;
  int orientation = kUpright;
  PixelAspect pixel_aspect = kSquarePixels;
  bool is_signed = false;
  std::vector<uint8_t> icc_profile;
  std::array<double, 2> pixels_per_metre{};
  // The words hold the samples' own values, in two's complement if they are signed, and are checked.
  bool has_whole_words = false;
  std::vector<SamplePlace> further_bands;  // After the first, which is given as grey.

  // Of each component that is read.
  [[nodiscard]] std::vector<SamplePlace> places() const {
    const RawFormat raw{width, height, pixels};
    std::vector<SamplePlace> all(raw.components());
    for (int c = 0; c < raw.components(); ++c) all[c] = raw.place(c);
    all.insert(all.end(), further_bands.begin(), further_bands.end());
    return all;
  }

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
