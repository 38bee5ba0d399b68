// Encodes plain samples through the installed interface, from the backend's own kind of memory.
#pragma once

#include <j2kcuda/encoder.h>

#include "core/decoding.h"

namespace j2kcuda::test {

struct RawImage {
  Image image;
  RawColour colour = RawColour::kRgb;
  EncodeSettings settings;
};

// All go in one batch.
std::vector<Encoded> encode_all(Backend backend, const std::vector<RawImage>& images);

// Throws with the message if it fails.
Blob encode_with(Backend backend, const Image& image, const EncodeSettings& settings,
                 RawColour colour = RawColour::kRgb);

}  // namespace j2kcuda::test
