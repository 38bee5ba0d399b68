// The scratch memory of a group of blocks. The lanes' items are interleaved, so that a warp in step
// reads and writes whole cache lines.
#pragma once

#include <cstdint>

#include "runtime/frame_tables.h"

namespace j2kcuda {

// A classic block is cut into units of one stripe by 32 columns. Each array below has four row
// masks for every unit, with column 0 in bit 0. One array for each decoded bit-plane follows them.
enum ClassicArray { kSignificantArray, kNegativeArray, kVisitedArray, kRefinedArray, kFirstPlaneArray };

J2K_PORTABLE int unit_columns(const BlockTask& task) { return (task.width + 31) / 32; }
J2K_PORTABLE int stripes(const BlockTask& task) { return (task.height + 3) / 4; }
J2K_PORTABLE int classic_units(const BlockTask& task) { return unit_columns(task) * stripes(task); }
J2K_PORTABLE int decoded_planes(int passes) { return (passes + 4) / 3; }
constexpr uint64_t kClassicUnitBytes = 16;

// An HT block that has refinement passes is cut into units of 4 by 4 samples.
J2K_PORTABLE int ht_unit_columns(const BlockTask& task) { return (task.width + 3) / 4; }
J2K_PORTABLE int ht_units(const BlockTask& task) {
  return task.passes > 1 ? ht_unit_columns(task) * stripes(task) : 0;
}
constexpr uint64_t kHtUnitBytes = 8;

// The HT blocks that the tuned cleanup path takes.
J2K_PORTABLE bool is_plain_ht(const BlockTask& task, const BandTarget& band) {
  return task.passes == 1 && band.narrow != 0 && band.roi_shift == 0;
}

}  // namespace j2kcuda
