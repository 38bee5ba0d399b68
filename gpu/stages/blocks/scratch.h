// The scratch memory of a group of blocks. The lanes' items are interleaved, so that a warp in step
// reads and writes whole cache lines.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tables/encode_tables.h"

namespace j2kcuda {

constexpr uint64_t kUnitBytes = 16;

// A classic block is cut into units of one stripe by 32 columns. Each array below has a bit for
// every sample of a unit. One array for each decoded bit-plane follows them.
enum ClassicArray { kSignificantArray, kNegativeArray, kVisitedArray, kRefinedArray, kFirstPlaneArray };

J2K_PORTABLE int unit_columns(const BlockTask& task) { return (task.width + 31) / 32; }
J2K_PORTABLE int stripes(const BlockTask& task) { return (task.height + 3) / 4; }
J2K_PORTABLE int classic_units(const BlockTask& task) { return unit_columns(task) * stripes(task); }
J2K_PORTABLE int decoded_planes(int passes) { return (passes + 4) / 3; }

// In encoding, this array marks the samples that a significance pass found, and the planes follow from the
// lowest.
constexpr int kPropagatedArray = kFirstPlaneArray;
constexpr int kLowestPlaneArray = kPropagatedArray + 1;
J2K_PORTABLE int classic_units(const EncodeBlock& block) {
  return (block.width + 31) / 32 * ((block.height + 3) / 4);
}

// An HT block has a unit for every 16 columns of each row of quads. If it has refinement passes, one
// for every 8 columns of each stripe follows.
J2K_PORTABLE int ht_unit_columns(const BlockTask& task) { return (task.width + 15) / 16; }
J2K_PORTABLE int ht_quad_units(const BlockTask& task) {
  return ht_unit_columns(task) * ((task.height + 1) / 2);
}
J2K_PORTABLE int ht_units(const BlockTask& task) {
  return ht_quad_units(task) + (task.passes > 1 ? 2 * ht_unit_columns(task) * stripes(task) : 0);
}

// The lanes that take a row of quads together, a pair each.
inline uint32_t ht_row_lanes(uint32_t width) {
  return std::min<uint32_t>(std::bit_ceil((width + 3) / 4), kWarpSize);
}

// The first word of a block's unstuffed MagSgn stream in the frame's room for those, which leaves
// at least four words spare after each.
J2K_PORTABLE uint64_t magnitudes_start(uint32_t coded_bytes_before, uint64_t segments_before) {
  return coded_bytes_before / 4 + 5 * segments_before;
}

// The HT blocks that the tuned path takes: a warp spans their width, and two samples fit a word.
J2K_PORTABLE bool is_plain_ht(const BlockTask& task, const BandTarget& band) {
  return task.passes == 1 && band.narrow != 0 && band.roi_shift == 0 && task.width <= 4 * kWarpSize;
}

}  // namespace j2kcuda
