// Under a byte cap, finds the bit-planes that lie beyond it, so that they need not be coded.
#pragma once

#include "tables/encode_tables.h"

namespace j2kcuda {

// The survey counts the magnitudes' widths in one row of every eight.
constexpr int kSurveyStep = 8;
constexpr int kSurveyedWidths = 32;
constexpr uint32_t kSurveyUnitBits = 16;

// To 0.01, with 16 bits of fraction, and the same on the host as on the device.
J2K_STAGE uint32_t fixed_log2(uint32_t value) {
  const uint32_t bits = bits_of(static_cast<float>(value)) >> 7;
  const uint32_t fraction = bits & 0xFFFF;
  return bits - (127 << 16) + (fraction * (0x10000 - fraction) >> 16) * 11 / 32;
}

// A block's size down to a plane, in units: the entropy of its magnitudes' widths, and their signs and lower
// bits. `counts` has its samples by width.
J2K_STAGE uint32_t estimate_size(const uint32_t (&counts)[kSurveyedWidths], uint32_t samples, int plane) {
  const auto entropy = [whole = fixed_log2(samples)](uint32_t count) {
    return count * (whole - fixed_log2(count)) >> 16;
  };
  uint32_t bits = 0;
  for (int width = 1; width <= kMaxEncodedPlanes; ++width) {
    if (counts[width] == 0 || width <= plane) continue;
    bits += entropy(counts[width]) + counts[width] * (width - plane);
    samples -= counts[width];
  }
  return (bits + (samples > 0 ? entropy(samples) : 0)) / kSurveyUnitBits;
}

// The highest plane down to which the frame is clearly over its budget. On photographs the coder takes
// some 10 % less than the estimate.
J2K_STAGE int lowest_plane(const EncodeTables& tables) {
  if (!tables.budgets.may_skip_planes) return 0;
  for (int plane = kMaxEncodedPlanes - 1; plane > 0; --plane) {
    uint64_t bytes = 0;
    for (int c = 0; c < kCappedComponents; ++c) {
      const uint64_t own = uint64_t{tables.surveyed_sizes[c][plane]} * (kSurveyUnitBits / 8) * 13 / 16;
      bytes += own < tables.budgets.components[c] ? own : tables.budgets.components[c];
    }
    if (bytes > tables.budgets.frame) return plane;
  }
  return 0;
}

}  // namespace j2kcuda
