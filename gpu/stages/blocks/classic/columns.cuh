// The decoder's masks of a unit. Their bits are in scan order, so the next sample to decode is the lowest
// bit.
#pragma once

#include "stages/blocks/classic/scratch.cuh"

namespace j2kcuda {

// The sample in column c and row r of a unit is bit 4 * (c % 8) + r of word c / 8.
struct alignas(kUnitBytes) Columns {
  uint32_t word[4];

  J2K_DEVICE uint32_t any() const { return word[0] | word[1] | word[2] | word[3]; }
};
using ColumnScratch = ClassicScratch<Columns>;

constexpr uint32_t kTopRow = 0x11111111;
constexpr uint32_t kBottomRow = kTopRow << 3;

// Each sample gets the bit of its neighbour in that direction.
J2K_DEVICE uint32_t from_above(uint32_t own, uint32_t stripe_above) {
  return select_bits(kTopRow, stripe_above >> 3, own << 1);
}
J2K_DEVICE uint32_t from_below(uint32_t own, uint32_t stripe_below) {
  return select_bits(kBottomRow, stripe_below << 3, own >> 1);
}
J2K_DEVICE uint32_t from_left(uint32_t own, uint32_t word_before) { return funnel_left(word_before, own, 4); }
J2K_DEVICE uint32_t from_right(uint32_t own, uint32_t word_after) { return funnel_right(own, word_after, 4); }

// The samples of word `k` that are in the block.
J2K_DEVICE uint32_t inside(const Unit& unit, int k) {
  const uint32_t rows = unit.rows < 4 ? (kTopRow << unit.rows) - kTopRow : ~0U;
  const int bits = 4 * (unit.width - 8 * k);
  return bits >= 32 ? rows : bits > 0 ? rows & ~(~0U << bits) : 0;
}

// One array's bits in and around a unit. Entries 1 to 4 are the unit's words, and 0 and 5 those beside it.
struct Surroundings {
  J2K_DEVICE Surroundings(const ColumnScratch& scratch, int array, const Unit& unit) {
    const Columns middle = scratch.at(array, unit.index);
    const Columns upper = unit.has_above ? scratch.at(array, unit.index - unit.columns) : Columns{};
    const Columns lower = unit.has_below ? scratch.at(array, unit.index + unit.columns) : Columns{};
#pragma unroll
    for (int k = 0; k < 4; ++k) set(k + 1, upper.word[k], middle.word[k], lower.word[k]);
    const auto set_beside = [&](int entry, int index, int k) {
      set(entry, unit.has_above ? scratch.at(array, index - unit.columns).word[k] : 0,
          scratch.at(array, index).word[k],
          unit.has_below ? scratch.at(array, index + unit.columns).word[k] : 0);
    };
    if (unit.has_left) set_beside(0, unit.index - 1, 3);
    if (unit.has_right) set_beside(5, unit.index + 1, 0);
  }

  // The samples of word `k` that have a neighbour whose bit is set.
  J2K_DEVICE uint32_t beside_any(int k) const {
    const auto column = [&](int entry) { return above[entry] | own[entry] | below[entry]; };
    return above[k + 1] | below[k + 1] | from_left(column(k + 1), column(k)) |
           from_right(column(k + 1), column(k + 2));
  }

  uint32_t above[6] = {};
  uint32_t own[6] = {};
  uint32_t below[6] = {};

 private:
  J2K_DEVICE void set(int entry, uint32_t upper, uint32_t middle, uint32_t lower) {
    above[entry] = from_above(middle, upper);
    own[entry] = middle;
    below[entry] = from_below(middle, lower);
  }
};

// A window holds the surroundings in shared memory, where a lane can index them. It has a byte for each
// column, from the one left of the unit, whose six low bits are the rows from the one above the unit. So one
// shift brings out any sample's 3x3 neighbourhood.
constexpr int kWindowWords = 9;

J2K_DEVICE void write_window(const Surroundings& around, LaneWords window) {
  constexpr uint32_t kLowNibbles = 0x0F0F0F0F;
  const auto odd_columns = [&](int entry) {
    return select_bits(kLowNibbles, around.above[entry] >> 4, around.below[entry] >> 2);
  };
#pragma unroll
  for (int k = 0; k <= 4; ++k) {
    const uint32_t even = select_bits(kLowNibbles, around.above[k + 1], around.below[k + 1] << 2);
    const uint32_t odd = funnel_left(odd_columns(k), odd_columns(k + 1), 8);
    window[2 * k] = pick_bytes(odd, even, 0x5140);
    if (k < 4) window[2 * k + 1] = pick_bytes(odd, even, 0x7362);
  }
}

J2K_DEVICE Columns read_window(LaneWords window) {
  Columns unit;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const uint32_t first = window[2 * k];
    const uint32_t second = window[2 * k + 1];
    const uint32_t odd = pick_bytes(pick_bytes(first, second, 0x0642), window[2 * k + 2], 0x4210);
    unit.word[k] = select_bits(0x0F0F0F0F, pick_bytes(first, second, 0x7531) >> 1, odd << 3);
  }
  return unit;
}

}  // namespace j2kcuda
