// What the lane that reads an HT block's quads leaves for the lanes that read its samples.
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/scratch.h"

namespace j2kcuda {

// A quad in 16 bits, of which a word holds two. Its samples count down each column in turn.
struct Quad {
  static constexpr int kMarkedShift = 4;
  static constexpr uint32_t kSeveralSignificant = 1 << 8;
  static constexpr int kOffsetShift = 10;

  // A bit for each sample. A known one has the top bit that `marked` gives; another is significant if marked.
  J2K_DEVICE uint32_t known() const { return bits & 15; }
  J2K_DEVICE uint32_t marked() const { return bits >> kMarkedShift & 15; }
  J2K_DEVICE bool has_several() const { return (bits & kSeveralSignificant) != 0; }
  J2K_DEVICE uint32_t exponent_offset() const { return bits >> kOffsetShift & 63; }

  uint32_t bits;
};

// Four by four samples. Bit 4 * column + row stands for a sample, which is scan order.
struct alignas(8) RefinementUnit {
  uint16_t significant;  // After the cleanup pass.
  uint16_t found;        // Made significant by SigProp.
  uint16_t negative;     // Of those.
  uint16_t bits;         // From MagRef.
};

class HtScratch {
 public:
  J2K_DEVICE HtScratch(Workspace frame, const BlockGroup& group, uint32_t slot, const BlockTask& task)
      : first_(frame.at<uint4>(group.scratch) + slot),
        columns_(ht_unit_columns(task)),
        quad_units_(ht_quad_units(task)) {}

  // The eight quads from sample (x, y), where x is a multiple of 16.
  J2K_DEVICE uint4& quads_at(int x, int y) const { return first_[(y / 2 * columns_ + x / 16) * kWarpSize]; }
  J2K_DEVICE uint32_t pair_at(int x, int y) const {
    return reinterpret_cast<const uint32_t*>(&quads_at(x, y))[x / 4 % 4];
  }

  J2K_DEVICE RefinementUnit& refinement_at(int x, int y) const {
    return reinterpret_cast<RefinementUnit*>(
        &first_[(quad_units_ + y / 4 * 2 * columns_ + x / 8) * kWarpSize])[x / 4 % 2];
  }

 private:
  uint4* first_;
  int columns_;
  int quad_units_;
};

}  // namespace j2kcuda
