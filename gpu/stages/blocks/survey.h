// Under a byte cap, finds the bit-planes that lie beyond it, so that they need not be coded. Where that
// estimate proves too high, classic blocks go on from where they stopped, in a further round.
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

constexpr int kClassicRounds = 3;

J2K_PORTABLE bool has_round(const EncodeTables& tables, int round) {
  return round == 0 || tables.report.lowest_plane < tables.coded_plane;
}

// The bytes that count towards the frame's budget, given each component's.
template <class BytesOf>
J2K_STAGE uint64_t bytes_under_caps(const Budgets& budgets, BytesOf bytes_of) {
  uint64_t bytes = 0;
  for (int c = 0; c < kCappedComponents; ++c) {
    const uint64_t own = bytes_of(c);
    bytes += own < budgets.components[c] ? own : budgets.components[c];
  }
  return bytes;
}

J2K_STAGE uint64_t surveyed_bytes(const EncodeTables& tables, int component, int plane) {
  return uint64_t{tables.surveyed_sizes[component][plane]} * (kSurveyUnitBits / 8);
}

// The highest plane down to which the frame is clearly over its budget. On photographs the coder takes
// some 10 % less than the estimate.
J2K_STAGE uint32_t first_lowest_plane(const EncodeTables& tables) {
  int plane = kMaxEncodedPlanes - 1;
  const auto estimate = [&](int c) { return surveyed_bytes(tables, c, plane) * 13 / 16; };
  while (plane > 0 && bytes_under_caps(tables.budgets, estimate) <= tables.budgets.frame) --plane;
  return plane;
}

// The lowest plane of a later round, given the bytes of each component that remove any error. The survey has
// overrated such a picture, so further planes count at half its estimate. The last round goes to the end.
J2K_STAGE uint32_t next_lowest_plane(const EncodeTables& tables, int round, const uint32_t* coded) {
  const auto reached = static_cast<int>(tables.report.lowest_plane);
  int plane = reached;
  const auto estimate = [&](int c) {
    return coded[c] +
           larger<int64_t>(surveyed_bytes(tables, c, plane) - surveyed_bytes(tables, c, reached), 0) / 2;
  };
  if (bytes_under_caps(tables.budgets, estimate) >= tables.budgets.frame - tables.budgets.frame / 64)
    return plane;
  while (plane > 0 &&
         (round + 1 == kClassicRounds || bytes_under_caps(tables.budgets, estimate) <= tables.budgets.frame))
    --plane;
  return plane;
}

}  // namespace j2kcuda
