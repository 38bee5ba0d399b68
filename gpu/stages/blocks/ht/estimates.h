// An HT block's truncation points, estimated from 32 or 64 pairs of quads that are spread evenly over it.
//
// So small a sample gives good sizes for a whole frame, but choosing by its errors would lose up to 4 dB: it
// drops whatever it happens to miss. So a step's gain comes mostly from a model, and the sample's own errors
// count only as far as it has significant values or covers the block. docs/performance.md has what that
// costs.
#pragma once

#include "stages/blocks/ht/pair.h"

namespace j2kcuda {

struct PairPlace {
  int x;
  int y;
};

J2K_STAGE PairPlace sampled_pair(const EncodeView& view, uint32_t index, int sample) {
  const EncodeBlock& block = view.block;
  const auto pairs = static_cast<uint32_t>(quad_pairs(block));
  const auto samples = static_cast<uint32_t>(sampled_pairs(view));
  const uint32_t first = sample * pairs / samples;
  const uint32_t pair = first + (7 * sample + 5 * index) % ((sample + 1) * pairs / samples - first);
  const uint32_t across = (block.width + 3) / 4;
  return {static_cast<int>(4 * (pair % across)), static_cast<int>(2 * (pair / across))};
}

// The squared steps that a bit is worth, in going from a truncation point to the next coarser one. Fitted to
// photographs, film and titles. `density` is the share of the samples that are significant.
J2K_STAGE float usual_slope(bool varies, int dead_zone, float density) {
  const float root = sqrtf(fminf(density, 0.6F));
  if (!varies) return 0.36F;
  if (dead_zone < TruncationPoint::kPlainDeadZone) return 0.036F + 0.2F * root;
  return dead_zone == TruncationPoint::kPlainDeadZone ? 0.1F + 0.43F * root
                                                      : fminf(0.21F + 0.8F * root, 0.43F);
}

// As list_truncation_points, with `measure` giving the sums over the sampled pairs. What the sample has
// missed needs points too, so the list goes on after the sample is empty.
template <class Measure>
J2K_STAGE void estimate_truncation_points(const EncodeView& view, bool writes, Measure measure) {
  constexpr int kFewestPlanes = 6;
  constexpr float kHalfTrusted = 15;  // Significant samples.
  const auto samples = static_cast<float>(sampled_pairs(view));
  const float scale = static_cast<float>(quad_pairs(view.block)) / samples;
  const float share_of_one = 1 / (8 * samples);
  const auto scaled = [&](uint32_t count) {
    return static_cast<uint32_t>(static_cast<float>(count) * scale);
  };
  const int most_planes = static_cast<int>(view.tables.points_per_block) / 3 - 1;
  const int least_top =
      clamp_to(static_cast<int>(view.tables.report.lowest_plane) + kFewestPlanes, 0, most_planes);
  TruncationSums finer{.significant = 1};
  uint16_t finer_bytes = UINT16_MAX;
  float slope = 0;
  int count = 0;
  for_each_truncation(view.tables, [&](int plane, int dead_zone, bool varies) {
    const TruncationSums sums = finer.significant > 0 ? measure(TruncationPoint(plane, dead_zone)) : finer;
    const uint16_t own_bytes =
        sums.significant == 0
            ? 0
            : estimate_ht_bytes({scaled(sums.bits), scaled(sums.mel_symbols), scaled(sums.mel_ones)});
    const uint16_t bytes = own_bytes < finer_bytes ? own_bytes : finer_bytes;
    if (writes && count > 0) {
      const float trust =
          1 - (1 - 1 / scale) * kHalfTrusted / (static_cast<float>(finer.significant) + kHalfTrusted);
      view.points[count - 1].gain = trust * scale * (sums.error - finer.error) +
                                    slope * ((1 - trust) * static_cast<float>(finer_bytes - bytes) +
                                             static_cast<float>(assumed_step_bytes(view)));
    }
    if (sums.significant == 0 && plane >= least_top) return false;
    if (writes)
      view.points[count].record = {bytes, static_cast<uint8_t>(dead_zone), static_cast<uint8_t>(plane + 1)};
    const auto step = static_cast<float>(1U << plane);
    slope =
        8 * step * step * usual_slope(varies, dead_zone, static_cast<float>(sums.significant) * share_of_one);
    finer = sums;
    finer_bytes = bytes;
    ++count;
    return true;
  });
  if (writes) *view.point_count = static_cast<uint8_t>(count);
}

}  // namespace j2kcuda
