// A tile is 32 consecutive blocks of JPEG coefficients. A warp takes one, with a block for each lane.
#pragma once

#include "runtime/simt.cuh"
#include "tables/dct_tables.h"

namespace j2kcuda {

// A row of coefficients is 16 bytes, and eight lanes access shared memory at a time. With a ninth row as
// padding they cover all banks, whether they take the rows of one block or the same row of eight.
struct DctTile {
  uint4 rows[kWarpSize][kDctSide + 1];

  // The lane's share of step `i`, in which the warp takes four whole blocks.
  J2K_DEVICE uint4& in_order(int i) { return rows[4 * i + lane_index() / kDctSide][lane_index() % kDctSide]; }
};

// Where the warp's tile lies in its plane.
class TilePlace {
 public:
  J2K_DEVICE explicit TilePlace(Workspace frame)
      : plane(plane_of(dct_tables(frame))),
        first_((warp_in_row() - plane.first_tile) * kWarpSize),
        blocks_(plane.blocks()),
        coefficients_(in_global_memory(frame.at<uint4>(plane.coefficients)) + size_t{first_} * kDctSide +
                      lane_index()) {}

  J2K_DEVICE bool has_block() const { return first_ + lane_index() < blocks_; }
  J2K_DEVICE int left() const { return static_cast<int>((first_ + lane_index()) % plane.columns * kDctSide); }
  J2K_DEVICE int top() const { return static_cast<int>((first_ + lane_index()) / plane.columns * kDctSide); }

  // As DctTile::in_order.
  J2K_DEVICE bool has_row(int i) const { return first_ + 4 * i + lane_index() / kDctSide < blocks_; }
  J2K_DEVICE uint4& row(int i) const { return coefficients_[i * kWarpSize]; }

  // All lanes call it, when each has filled its own block.
  J2K_DEVICE void store(DctTile& tile) const {
    sync_warp();
#pragma unroll
    for (int i = 0; i < kDctSide; ++i) {
      if (has_row(i)) row(i) = tile.in_order(i);
    }
  }

  const DctPlane& plane;

 private:
  static J2K_DEVICE const DctPlane& plane_of(const DctTables& tables) {
    uint32_t index = 0;
#pragma unroll
    for (uint32_t c = 1; c < kMaxJpegComponents; ++c)
      index += c < tables.components && warp_in_row() >= tables.planes[c].first_tile ? 1 : 0;
    return *in_global_memory(tables.planes + index);
  }

  uint32_t first_;
  uint32_t blocks_;
  uint4* coefficients_;
};

}  // namespace j2kcuda
