// The SigProp and MagRef passes (T.814 7.4 and 7.5) of one lane's block.
//
// They depend on the cleanup pass only for which samples it made significant. So they run first,
// after a walk through the quads alone, and leave a few bits a sample for the cleanup pass to merge
// as it stores.
#pragma once

#include "blocks/block_view.h"
#include "blocks/ht_quads.cuh"
#include "blocks/scratch.h"

namespace j2kcuda {

// Four by four samples. Bit 4 * column + row stands for a sample, which is scan order.
struct alignas(kHtUnitBytes) RefinementUnit {
  uint16_t significant;  // After the cleanup pass.
  uint16_t found;        // Made significant by SigProp.
  uint16_t negative;     // Of those.
  uint16_t bits;         // From MagRef.
};

class Refinement {
 public:
  J2K_DEVICE Refinement(const BlockTask& task, RefinementUnit* first_unit) : task_(task), units_(first_unit) {}

  J2K_DEVICE RefinementUnit& unit_at(int x, int y) const {
    return units_[(y / 4 * ht_unit_columns(task_) + x / 4) * kWarpSize];
  }

  J2K_DEVICE void survey(QuadReader quads) const {
    for (int y = 0; y < task_.height; y += 2) {
      quads.start_row(y);
      for (int x = 0; x < task_.width; x += 4) {
        Quad pair[2];
        quads.read_pair(x, pair);
        const uint32_t patterns = pair[0].pattern() | pair[1].pattern() << 8;
        const uint32_t columns = (patterns & 0x0303) | (patterns & 0x0C0C) << 2;
        quads.keep_exponents(x, (columns >> 1 & 1) | (columns >> 5 & 1) << 8 | (columns >> 9 & 1) << 16 |
                                    (columns >> 13 & 1) << 24);
        const uint32_t earlier = y % 4 == 0 ? 0 : unit_at(x, y).significant;
        unit_at(x, y) = {static_cast<uint16_t>((earlier | columns << (y % 4)) & inside(x, y & ~3)), 0, 0, 0};
      }
    }
  }

  J2K_DEVICE void decode(const uint8_t* segment, uint32_t length) const {
    ForwardBits<0> significance(segment, length);
    BackwardBits magnitudes(segment + length, length);
    for (int y = 0; y < task_.height; y += 4) {
      uint32_t left = 0;
      uint32_t middle = tall_columns(0, y);
      for (int x = 0; x < task_.width; x += 4) {
        const uint32_t right = x + 4 < task_.width ? tall_columns(x + 4, y) : 0;
        uint64_t around = left >> 18 | uint64_t{middle} << 6 | uint64_t{right & 63} << 30;
        RefinementUnit unit = unit_at(x, y);
        significance.fill();  // A unit takes at most 32 bits.
        unit.found = propagate(significance, inside(x, y) & ~uint32_t{unit.significant}, around);
        unit.negative = scatter_bits(significance, unit.found);
        if (task_.passes > 2) {
          magnitudes.fill();
          unit.bits = scatter_bits(magnitudes, unit.significant);
        }
        unit_at(x, y) = unit;
        left = static_cast<uint32_t>(around >> 6) & 0xFFFFFF;
        middle = right;
      }
    }
  }

 private:
  J2K_DEVICE uint32_t inside(int x, int y) const {
    const uint32_t rows = (1U << min(task_.height - y, 4)) - 1;
    return rows * 0x1111 & ((1U << (4 * min(task_.width - x, 4))) - 1);
  }

  J2K_DEVICE uint32_t significant_so_far(int x, int y) const {
    const RefinementUnit unit = unit_at(x, y);
    return unit.significant | unit.found;
  }

  // A unit's columns with the sample above and the one below, six bits each.
  J2K_DEVICE uint32_t tall_columns(int x, int y) const {
    const bool sees_below = y + 4 < task_.height && (task_.style & kVerticallyCausal) == 0;
    const uint32_t above = y > 0 ? significant_so_far(x, y - 4) : 0;
    const uint32_t own = significant_so_far(x, y);
    const uint32_t below = sees_below ? significant_so_far(x, y + 4) : 0;
    uint32_t columns = 0;
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      columns |= ((above >> (4 * c + 3) & 1) | (own >> (4 * c) & 15) << 1 | (below >> (4 * c) & 1) << 5) << (6 * c);
    }
    return columns;
  }

  // `around` holds six tall columns, from the one before the unit, and gains what is found.
  static J2K_DEVICE uint16_t propagate(BitBuffer& in, uint32_t open, uint64_t& around) {
    constexpr uint32_t kNeighbours = 0b000111'000111'000111;
    uint32_t found = 0;
    if (around == 0) return 0;
#pragma unroll
    for (int sample = 0; sample < 16; ++sample) {
      const int corner = 6 * (sample / 4) + sample % 4;
      if ((open >> sample & 1) == 0 || (around >> corner & kNeighbours) == 0 || in.take_bit() == 0) continue;
      found |= 1U << sample;
      around |= uint64_t{1} << (corner + 7);
    }
    return static_cast<uint16_t>(found);
  }

  // Gives one bit to each sample of the mask, in scan order.
  static J2K_DEVICE uint16_t scatter_bits(BitBuffer& in, uint32_t mask) {
    uint32_t result = 0;
    for (; mask != 0; mask &= mask - 1) result |= in.take_bit() != 0 ? mask & (0 - mask) : 0;
    return static_cast<uint16_t>(result);
  }

  const BlockTask& task_;
  RefinementUnit* units_;
};

}  // namespace j2kcuda
