// Turns a classic block's decoded bit-planes into coefficients, with one warp.
#pragma once

#include "stages/blocks/block_view.h"
#include "stages/blocks/classic/columns.cuh"

namespace j2kcuda {

struct DecodedPlanes {
  J2K_DEVICE DecodedPlanes(const BlockTask& task, const ColumnScratch& group_scratch, int passes)
      : scratch(group_scratch),
        count(passes > 0 ? decoded_planes(passes) : 0),
        lowest(last_plane(task, passes)),
        is_unrefined(passes > 0 && pass_kind(passes - 1) == kSignificancePass) {}

  ColumnScratch scratch;
  int count;
  int lowest;
  // The last pass propagated significance, so the samples that were significant before it lack that bit.
  bool is_unrefined;
};

// For any block. Each lane loads one word of one of eight arrays, and a transposition gives it a byte for
// each of four samples: the sign, and then the planes from the lowest.
template <class Word>
J2K_DEVICE void expand_samples(const BlockView& block, const DecodedPlanes& planes) {
  const int lane = lane_index();
  const auto load = [&](int slice, int unit) {
    const int array = slice == 0 ? kNegativeArray : kFirstPlaneArray + planes.count - slice;
    return transpose_bits(slice <= planes.count ? planes.scratch.at(array, unit).word[lane / 8] : 0);
  };
  int unit = 0;
#pragma unroll 1
  for (int top = 0; top < block.task.height; top += 4) {
#pragma unroll 1
    for (int left = 0; left < block.task.width; left += 32, ++unit) {
      const uint32_t lowest = load(lane % 8, unit);
      Word magnitudes[4];
#pragma unroll
      for (int k = 0; k < 4; ++k) magnitudes[k] = lowest >> (8 * k + 1) & 0x7F;
#pragma unroll 1
      for (int first = 8; first <= planes.count; first += 8) {
        const uint32_t higher = load(first + lane % 8, unit);
#pragma unroll
        for (int k = 0; k < 4; ++k) magnitudes[k] |= Word{byte_of(higher, k)} << (first - 1);
      }
      const int y = top + lane % 4;
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const int x = left + 8 * k + lane / 4;
        const int lacks = planes.is_unrefined && magnitudes[k] > 1 ? 1 : 0;
        const uint32_t coefficient = reconstruct<Word>(block.band, magnitudes[k] >> lacks,
                                                       planes.lowest + lacks, (lowest >> (8 * k) & 1) != 0);
        if (x < block.task.width && y < block.task.height) block.store(x, y, coefficient);
      }
    }
  }
}

// Whether the block's values fit 16 bits with their sign, and its rows can be stored eight samples at a time.
J2K_DEVICE bool fits_halves(const BlockView& block) {
  return block.task.first_plane < 14 + block.band.reversible && block.band.roi_shift == 0 &&
         (block.task.width | block.task.position) % 8 == 0;
}

// Gives what `reconstruct` does for the 32 samples of one word: slice b holds bit b of each one's value, in
// two's complement. The values are in half steps, unless the band is reversible.
J2K_DEVICE void slice_values(const BlockView& block, const DecodedPlanes& planes, int unit, int k,
                             uint32_t (&slices)[16]) {
  const int first = block.task.first_plane + 1 - block.band.reversible;
  const int last = first + 1 - planes.count;
  uint32_t significant = 0;
  uint32_t middle = 0;  // The bit under a sample's last known one, which centres it in its interval.
#pragma unroll
  for (int b = 14; b >= 0; --b) {
    const auto plane = static_cast<uint32_t>(first - b);
    uint32_t known = 0;
    if (plane < static_cast<uint32_t>(planes.count))
      known = planes.scratch.at(kFirstPlaneArray + plane, unit).word[k];
    slices[b] = known | middle;
    middle = 0;
    if (b == last) {
      if (planes.is_unrefined) slices[b] |= significant;
      middle = planes.is_unrefined ? known : known | significant;
    }
    significant |= known;
  }
  slices[15] = 0;
  // Negation inverts the bits above the lowest set one.
  const uint32_t negative = planes.scratch.at(kNegativeArray, unit).word[k];
  uint32_t inverted = 0;
#pragma unroll
  for (uint32_t& slice : slices) {
    const uint32_t magnitude = slice;
    slice ^= inverted;
    inverted |= magnitude & negative;
  }
}

// Transposes the low halves of the words as a square of bits, and likewise the high halves.
J2K_DEVICE void transpose_halves(uint32_t (&words)[16]) {
#pragma unroll
  for (int distance = 8; distance > 0; distance /= 2) {
    const uint32_t lower_bits = ~0U / ((1U << distance) + 1);
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      if ((i & distance) != 0) continue;
      const uint32_t first = words[i];
      const uint32_t second = words[i + distance];
      words[i] = distance == 8 ? pick_bytes(first, second, 0x6240)
                               : select_bits(lower_bits, first, second << distance);
      words[i + distance] = distance == 8 ? pick_bytes(first, second, 0x7351)
                                          : select_bits(lower_bits, first >> distance, second);
    }
  }
}

// For a block that fits halves. A lane takes eight columns of a stripe.
J2K_DEVICE void expand_to_halves(const BlockView& block, const DecodedPlanes& planes) {
  const int across = block.task.width / 8;
#pragma unroll 1
  for (int item = lane_index(); item < across * stripes(block.task); item += kWarpSize) {
    const int stripe = item / across;
    const int column = item % across;
    // After the transposition, word 4 * c + r has row r of columns c and c + 4.
    uint32_t values[16];
    slice_values(block, planes, stripe * unit_columns(block.task) + column / 4, column % 4, values);
    transpose_halves(values);
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      if (4 * stripe + r >= block.task.height) break;
      const size_t index = block.index_of(8 * column, 4 * stripe + r);
      if (block.band.narrow != 0) {
        reinterpret_cast<uint4*>(block.plane)[index / 8] = {
            pack_halves(values[r], values[4 + r]), pack_halves(values[8 + r], values[12 + r]),
            pick_bytes(values[r], values[4 + r], 0x7632), pick_bytes(values[8 + r], values[12 + r], 0x7632)};
        continue;
      }
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const auto wide = [&](int c) {
          const int32_t value = static_cast<int16_t>(values[4 * c + r] >> (16 * half));
          return block.band.reversible != 0 ? static_cast<uint32_t>(value)
                                            : bits_of(static_cast<float>(value) * block.band.half_step);
        };
        reinterpret_cast<uint4*>(block.plane)[index / 4 + half] = {wide(0), wide(1), wide(2), wide(3)};
      }
    }
  }
}

}  // namespace j2kcuda
