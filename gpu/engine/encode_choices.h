// Turns a picture's format and the user's settings into what its codestream will be.
#pragma once

#include <j2kcuda/encode_settings.h>

#include "codestream/header_writer.h"
#include "codestream/profiles.h"
#include "image/pixel_format.h"

namespace j2kcuda {

struct InputFormat {
  int width = 0;
  int height = 0;
  PixelFormat pixels;   // Its signal counts in full.
  bool is_xyz = false;  // In the channels of RGB.
  bool is_v210 = false;

  bool operator==(const InputFormat&) const = default;
};

struct EncodeChoices {
  StreamParameters parameters;
  ByteCaps caps;
  bool converts_to_cinema = false;
  double squared_error = 0;  // The most that quantisation may add to a sample on average; 0 for no target.
};

// Throws kBadArgument for settings that contradict each other. Profiles' rules are not checked.
EncodeChoices choose_encoding(const InputFormat& input, const EncodeSettings& settings);

}  // namespace j2kcuda
