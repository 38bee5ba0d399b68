// How a warp of the inverse wavelet treats the blocks that were not coded. At low rates those are most of the
// finest subbands, so it is worth neither writing nor reading them where a whole strip has no other.
#pragma once

#include "runtime/simt.cuh"
#include "tables/decode_tables.h"

namespace j2kcuda {

// The blocks of a level's HL, LH and HH subbands in which a lane reads its two columns.
class LaneBlocks {
 public:
  // `top` and `bottom` are the first and last row that the lane needs, in the coordinates of the level's
  // output.
  J2K_DEVICE LaneBlocks(Workspace frame, const LevelTask& task, int x, int top, int bottom)
      : frame_(frame),
        task_(task),
        maps_(block_maps_for(frame, task)),
        column_(clamp_to(x >> 1, task.stored.x0, task.stored.x1 - 2) - task.stored.x0),
        first_row_(clamp_to(top >> 1, task.stored.y0, task.stored.y1 - 1) - task.stored.y0),
        end_row_(clamp_to(bottom >> 1, task.stored.y0, task.stored.y1 - 1) - task.stored.y0 + 1) {}

  [[nodiscard]] J2K_DEVICE bool has_any_coded() const {
    if (maps_ == nullptr) return true;
    uint32_t coded = 0;
#pragma unroll 1
    for (uint32_t row = first_row_; row < end_row_; row = end_of_block(row))
      coded |= maps_[task_.map.place(column_, row)];
    return coded != 0;
  }

  // Neighbouring strips overlap, but all that they write there is zeros.
  J2K_DEVICE void zero_uncoded() const {
    if (maps_ == nullptr) return;
    task_.narrow != 0 ? zero_uncoded_as<uint32_t>() : zero_uncoded_as<uint2>();
  }

 private:
  [[nodiscard]] J2K_DEVICE uint32_t end_of_block(uint32_t row) const {
    return min(((row + task_.map.y) | ((1U << task_.map.block_height_log2) - 1)) + 1 - task_.map.y, end_row_);
  }

  template <class Pair>
  J2K_DEVICE void zero_uncoded_as() const {
    const auto pitch = static_cast<uint32_t>(task_.stored.x1 - task_.stored.x0) / 2;
#pragma unroll 1
    for (uint32_t row = first_row_, end = 0; row < end_row_; row = end) {
      end = end_of_block(row);
      const uint32_t coded = maps_[task_.map.place(column_, row)];
#pragma unroll 1
      for (int band = 1; band < 4; ++band) {
        if ((coded >> band & 1) != 0) continue;
        Pair* pairs = frame_.at<Pair>(task_.planes[band]) + size_t{row} * pitch + column_ / 2;
#pragma unroll 4
        for (uint32_t i = row; i < end; ++i, pairs += pitch) *pairs = Pair{};
      }
    }
  }

  Workspace frame_;
  const LevelTask& task_;
  const uint8_t* maps_;
  uint32_t column_;  // These are in the planes.
  uint32_t first_row_;
  uint32_t end_row_;
};

}  // namespace j2kcuda
