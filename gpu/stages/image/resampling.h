// The weights that take one axis of a picture to another size.
#pragma once

#include <cstdint>
#include <vector>

namespace j2kcuda {

// As PyTorch's nearest-exact, bilinear and antialiased bilinear, without align_corners.
enum class Interpolation { kNearest, kBilinear, kAntialias };

// Positions count full-size pixels. The picture has one at `phase`, and every 2^levels from there.
struct Axis {
  int pixels;
  int levels;
  int64_t phase;
  int64_t crop_begin;
  int64_t crop_length;
  int outputs;
};

// The contents of a Filter.
struct FilterWeights {
  int taps = 0;
  std::vector<int32_t> firsts;
  std::vector<float> weights;
};

FilterWeights weigh_pixels(const Axis& axis, Interpolation interpolation);

// The same weights, for outputs that lie at `first`, and every `step` from there, among so many samples.
FilterWeights weigh_samples(double first, double step, int samples, int outputs, Interpolation interpolation);

// The same filter over a component of half the resolution that is first interpolated to every pixel.
FilterWeights weigh_chroma(const FilterWeights& luma, int pixels, float site);

}  // namespace j2kcuda
