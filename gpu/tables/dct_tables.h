// The plain structs in which JPEG's entropy coding and its 8x8 DCT meet. A workspace starts with DctTables.
#pragma once

#include <array>

#include "runtime/workspace.h"
#include "tables/picture.h"

namespace j2kcuda {

constexpr int kDctSide = 8;
constexpr int kDctSamples = kDctSide * kDctSide;
constexpr int kMaxJpegComponents = 3;

// A JPEG frame of 8-bit grey, YCbCr or RGB.
struct JpegShape {
  struct Sampling {
    int across = 1;  // Blocks in a minimum coded unit (T.81 A.1.1).
    int down = 1;
  };

  [[nodiscard]] int components() const { return model == ColourModel::kGrey ? 1 : 3; }
  [[nodiscard]] Sampling densest() const {
    Sampling most;
    for (const Sampling& own : sampling)
      most = {larger(most.across, own.across), larger(most.down, own.down)};
    return most;
  }

  int width = 0;
  int height = 0;
  ColourModel model = ColourModel::kGrey;
  std::array<Sampling, kMaxJpegComponents> sampling;
};

// In row order, not zigzag.
using QuantisationSteps = std::array<uint16_t, kDctSamples>;

struct DctPlane {
  alignas(16) uint32_t steps[kDctSamples];
  float scales[kDctSamples];  // Their inverses.
  uint64_t coefficients;      // Blocks in raster order, each of 64 16-bit values in row order.
  uint64_t samples;           // Bytes, with room for whole blocks.
  uint32_t pitch;
  int32_t width;
  int32_t height;
  uint32_t columns;  // Of blocks, padded to whole minimum coded units.
  uint32_t rows;
  uint32_t first_tile;  // Tiles of 32 blocks, one to a warp, are numbered through the planes.

  [[nodiscard]] J2K_PORTABLE uint32_t blocks() const { return columns * rows; }

  void set_steps(const QuantisationSteps& values) {
    for (int i = 0; i < kDctSamples; ++i) {
      steps[i] = values[i];
      scales[i] = 1 / static_cast<float>(larger<uint16_t>(values[i], 1));
    }
  }
};

struct DctTables {
  DctPlane planes[kMaxJpegComponents];
  uint32_t components;
  uint32_t tiles;
  uint64_t coefficients_end;
};

J2K_PORTABLE DctTables& dct_tables(Workspace frame) { return *frame.at<DctTables>(0); }

}  // namespace j2kcuda
