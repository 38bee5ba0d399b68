// A channel's integers in single precision, with a way to tell when their rounding is in doubt. Only those
// need double precision, which many GPUs run at a 64th of the rate. From 8-bit YCbCr that is one value in
// 20,000; from 16-bit YCbCr to 16 bits it is one in 23, and so some in every warp.
#pragma once

#include "stages/image/sampled_picture.h"

namespace j2kcuda {

// From a pixel's samples to one channel: colour matrix and normalisation in one.
template <class Real>
struct ChannelMap {
  Real weights[3];  // For alpha, only the first counts.
  Real offset;
  Real least;
  Real most;
};

// Fused on the host too, or it would round some halves the other way.
template <class Real>
J2K_PORTABLE Real weigh(const Real (&weights)[3], Real offset, int channel,
                        const float (&samples)[kMaxChannels]) {
  const auto plus = [&](Real sum, int weight, int sample) {
    return std::fma(weights[weight], Real{samples[sample]}, sum);
  };
  return channel == 3 ? plus(offset, 0, 3) : plus(plus(plus(offset, 0, 0), 1, 1), 2, 2);
}

struct alignas(16) IntegerEstimate {
  // These give 0 for the least integer and 1 for the most, a range that the GPU clamps to at no cost.
  float weights[3];
  float offset;
  // These are subnormal, so nothing may flush them to zero. The bits of what they give are a fixed-point
  // number: the value, plus a half, plus a margin that is at least the error.
  float span;
  float base;
  int32_t shift;   // To 16 bits of fraction. It is 0 for bytes.
  uint32_t doubt;  // The integer is right if the fraction is larger.

  // With the integer in the upper half, once it is shifted.
  [[nodiscard]] J2K_PORTABLE uint32_t fixed_point(int channel, const float (&samples)[kMaxChannels]) const {
    return bits_of(std::fma(clamp_to_unit(weigh(weights, offset, channel, samples)), span, base));
  }
};

// `depths` are those of the samples that the map's weights apply to.
IntegerEstimate estimate_integers(const ChannelMap<double>& map, const int (&depths)[3]);

}  // namespace j2kcuda
