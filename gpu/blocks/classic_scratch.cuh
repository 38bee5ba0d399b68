// One lane's share of a classic group's scratch memory.
#pragma once

#include "blocks/scratch.h"
#include "runtime/simt.cuh"

namespace j2kcuda {

// A mask for each of a stripe's four rows.
struct alignas(kUnitBytes) Rows {
  uint32_t row[4];

  J2K_DEVICE uint32_t any() const { return row[0] | row[1] | row[2] | row[3]; }
};

class ClassicScratch {
 public:
  J2K_DEVICE ClassicScratch(Workspace frame, const BlockGroup& group, uint32_t slot)
      : first_(frame.at<Rows>(group.scratch) + slot), units_(group.units) {}

  J2K_DEVICE Rows& at(int array, int unit) const { return first_[(array * units_ + unit) * kWarpSize]; }

 private:
  Rows* first_;
  int units_;
};

}  // namespace j2kcuda
