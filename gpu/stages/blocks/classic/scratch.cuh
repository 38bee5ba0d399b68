// One lane's share of a classic group's scratch memory.
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/scratch.h"

namespace j2kcuda {

// A mask for each of a stripe's four rows.
struct alignas(kUnitBytes) Rows {
  uint32_t row[4];

  J2K_DEVICE uint32_t any() const { return row[0] | row[1] | row[2] | row[3]; }
  J2K_DEVICE int count() const {
    return count_ones(row[0]) + count_ones(row[1]) + count_ones(row[2]) + count_ones(row[3]);
  }
  J2K_DEVICE bool meets(const Rows& other) const {
    return ((row[0] & other.row[0]) | (row[1] & other.row[1]) | (row[2] & other.row[2]) |
            (row[3] & other.row[3])) != 0;
  }
  J2K_DEVICE void add(const Rows& other) {
#pragma unroll
    for (int r = 0; r < 4; ++r) row[r] |= other.row[r];
  }
};

class ClassicScratch {
 public:
  J2K_DEVICE ClassicScratch(Workspace frame, const BlockGroup& group, uint32_t slot)
      : first_(held_in_registers(frame.at<Rows>(group.scratch) + slot)), units_(group.units) {}

  J2K_DEVICE Rows& at(int array, int unit) const {
    return first_[uint64_t{static_cast<uint32_t>(array * units_ + unit)} * kWarpSize];
  }

 private:
  Rows* first_;
  int units_;
};

}  // namespace j2kcuda
