// The fuzz targets' inputs: a few bytes of choices, and then the data.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "tables/picture.h"

namespace j2kcuda::fuzz {

constexpr const char* kValidFrom = "2020-01-01T00:00:00+01:00";
constexpr const char* kValidUntil = "2030-02-28T23:59:59-08:00";

struct CodestreamChoices {
  uint8_t output = 0;
  uint8_t reduce = 0;
  uint8_t layers = 0;
  uint8_t window[4] = {};
  uint8_t profile = 0;
  uint8_t container = 0;
};

struct FramingChoices {
  uint8_t caps = 0;
  uint8_t buffer_bytes[3] = {255, 40, 130};  // Taken in turn.
  uint8_t has_times = 0;
};

struct MxfChoices {
  uint8_t is_stream = 0;
  uint8_t buffer_bytes = 100;
  uint8_t seeks[3] = {1, 5, 0};
};

// Each block follows, by subband and in raster order: a byte for its coded bit-planes, one for its
// passes, and for each codeword segment two for its length and then the segment.
struct BlockChoices {
  static constexpr uint8_t kMixedBlockIsHt = 0x80;  // Beside its bit-planes.

  uint8_t style = 0;
  uint8_t block_width_log2 = 0;  // These two as COD has them.
  uint8_t block_height_log2 = 0;
  uint8_t width[2] = {};
  uint8_t height[2] = {};
  uint8_t levels = 0;
  uint8_t reversible = 0;
  uint8_t planes = 0;
  uint8_t roi_shift = 0;
  uint8_t split_log2 = 0;
};

// The data is a copy, so that a read beyond either of its ends is caught.
template <class Choices>
struct Input {
  explicit Input(Bytes input) {
    const size_t taken = std::min(input.size(), sizeof choices);
    std::copy_n(input.begin(), taken, reinterpret_cast<uint8_t*>(&choices));
    data.assign(input.begin() + taken, input.end());
  }

  Choices choices;
  std::vector<uint8_t> data;
};

inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken rule: %s\n", rule);
  std::abort();
}

}  // namespace j2kcuda::fuzz
