// The SigProp and MagRef passes (T.814 7.4 and 7.5) of one lane's block.
//
// They depend on the cleanup pass only for which samples it made significant. So they run as soon
// as the quads are read, and leave a few bits a sample to be merged with the cleanup magnitudes.
#pragma once

#include "stages/blocks/ht/readers.cuh"
#include "stages/blocks/ht/scratch.cuh"

namespace j2kcuda {

class Refinement {
 public:
  J2K_DEVICE Refinement(const BlockTask& task, const HtScratch& scratch) : task_(task), scratch_(scratch) {}

  J2K_DEVICE void decode(const uint8_t* segment, uint32_t length) const {
    for (int y = 0; y < task_.height; y += 4) {
      for (int x = 0; x < task_.width; x += 4) {
        const uint32_t rows =
            significant_columns(x, y) | (y + 2 < task_.height ? significant_columns(x, y + 2) << 2 : 0);
        unit_at(x, y) = {static_cast<uint16_t>(rows & inside(x, y)), 0, 0, 0};
      }
    }
    ForwardBits significance(segment, length);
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
  J2K_DEVICE RefinementUnit& unit_at(int x, int y) const { return scratch_.refinement_at(x, y); }

  // A pair of quads as the top two rows of a unit.
  J2K_DEVICE uint32_t significant_columns(int x, int y) const {
    const uint32_t pair = scratch_.pair_at(x, y);
    const uint32_t both = pair | pair >> Quad::kMarkedShift;
    const uint32_t patterns = (both & 15) | (both >> 8 & 0xF00);
    return (patterns & 0x0303) | (patterns & 0x0C0C) << 2;
  }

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
      columns |= ((above >> (4 * c + 3) & 1) | (own >> (4 * c) & 15) << 1 | (below >> (4 * c) & 1) << 5)
                 << (6 * c);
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
  const HtScratch& scratch_;
};

}  // namespace j2kcuda
