// Reads the files of uncompressed pictures.
#pragma once

#include <j2kcuda/metadata.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tables/picture.h"

namespace j2kcuda {

// Grey or RGB, with alpha if `channels` is 2 or 4; interleaved. Over 8 bits, samples are 16-bit words.
struct RawFile {
  uint32_t width = 0;
  uint32_t height = 0;
  int channels = 0;
  int depth = 8;
  std::vector<uint8_t> samples;
  Signal signal = kSrgbSignal;
  Metadata metadata;
  std::string loss;  // What of the file is not in the above, as a clause.

  [[nodiscard]] size_t sample_bytes() const { return depth > 8 ? 2 : 1; }
  [[nodiscard]] size_t row_bytes() const { return size_t{width} * channels * sample_bytes(); }
};

// From a PNG file, or a binary PGM or PPM one. Throws Error.
RawFile read_raw_file(std::span<const uint8_t> bytes, uint64_t max_pixels);

}  // namespace j2kcuda
