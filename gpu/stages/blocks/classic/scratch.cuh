// One lane's share of a classic group's scratch memory, and the units that it is kept in.
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/scratch.h"

namespace j2kcuda {

struct Unit {
  int index;
  int columns;  // Units across the block.
  bool has_left;
  bool has_right;
  bool has_above;
  bool has_below;  // And may look at it.
  int width;       // The block's columns and rows from the unit's first on, so they may exceed 32 and 4.
  int rows;
};

J2K_DEVICE Unit locate_unit(int width, int height, bool causal, int index, int column, int stripe) {
  const int columns_left = width - 32 * column;
  const int rows_left = height - 4 * stripe;
  return {index,      (width + 31) / 32,        column > 0,   columns_left > 32,
          stripe > 0, rows_left > 4 && !causal, columns_left, rows_left};
}

// `Masks` has a bit for each sample of a unit.
template <class Masks>
class ClassicScratch {
 public:
  static_assert(sizeof(Masks) == kUnitBytes);

  J2K_DEVICE ClassicScratch(Workspace frame, const BlockGroup& group, uint32_t slot)
      : first_(held_in_registers(frame.at<Masks>(group.scratch) + slot)), units_(group.units) {}

  J2K_DEVICE Masks& at(int array, int unit) const {
    return first_[uint64_t{static_cast<uint32_t>(array * units_ + unit)} * kWarpSize];
  }

 private:
  Masks* first_;
  int units_;
};

}  // namespace j2kcuda
