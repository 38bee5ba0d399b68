// The samples of an HT cleanup pass (T.814 7.3.7 and 7.3.8). A team of lanes takes a row of quads at
// once, a pair to a lane: the row above tells how many bits each sample has, and a prefix sum where.
#pragma once

#include "stages/blocks/block_view.h"
#include "stages/blocks/ht/magnitudes.cuh"
#include "stages/blocks/ht/scratch.cuh"

namespace j2kcuda {

// A byte for each of a quad's samples.
struct QuadBytes {
  uint32_t significant;
  uint32_t top_bits;
  uint32_t lengths;  // Of what it has in the MagSgn stream.

  J2K_DEVICE uint32_t total_length() const { return lengths * 0x01010101U >> 24; }
  J2K_DEVICE uint32_t length(int sample) const { return lengths >> (8 * sample) & 0xFF; }
  J2K_DEVICE uint32_t top_bit(int sample) const { return top_bits >> (8 * sample) & 0xFF; }
};

// Two rows of exponents, for blocks wider than a team's row; with a spare column at each end of a block.
struct ExponentRows {
  static constexpr int kWidestBlock = 1024;
  uint8_t rows[2][kWidestBlock + 4];
};

// All lanes of a warp call its methods together. Those whose quads were not read have no rows.
class SampleReader {
 public:
  J2K_DEVICE SampleReader(const BlockView& block, const HtScratch& scratch, MagnitudeStream stream,
                          int team_size, int rows)
      : block_(block),
        scratch_(scratch),
        stream_(stream),
        team_size_(team_size),
        member_(lane_index() & (team_size - 1)),
        rows_(rows) {}

  J2K_DEVICE void decode_plain() {
    const int x = 4 * member_;
    const int rows = x < block_.task.width ? rows_ : 0;
    const bool is_whole = block_.task.position % 4 == 0 && x + 4 <= block_.task.width;
    auto* to = reinterpret_cast<uint16_t*>(block_.plane) + block_.index_of(x, 0);
    uint32_t ahead = rows > 0 ? scratch_.pair_at(x, 0) : 0;
    // A value's exponent is its width in bits, so the largest of several is that of their OR.
    uint32_t above[4] = {};
    for (int y = 0; any_lane(y < rows); y += 2, to += 2 * size_t{block_.band.pitch}) {
      const uint32_t pair = ahead;
      ahead = y + 2 < rows ? scratch_.pair_at(x, y + 2) : 0;
      const uint32_t left = from_previous_lane(above[3]);
      const uint32_t right = from_next_lane(above[0]);
      const QuadBytes quads[2] = {
          measure({pair}, 31 - leading_zeros((member_ > 0 ? left : 0) | above[0] | above[1] | above[2] | 2)),
          measure({pair >> 16}, 31 - leading_zeros(above[1] | above[2] | above[3] |
                                                   (member_ + 1 < team_size_ ? right : 0) | 2))};
      const uint32_t start = claim_bits(quads);
      uint32_t upper[2];
      uint32_t lower[2];
#pragma unroll
      for (int q = 0; q < 2; ++q) {
        // Each sample takes at most 16 bits.
        const uint2 words = stream_.read(start + q * quads[0].total_length());
        uint64_t bits = uint64_t{words.y} << 32 | words.x;
        uint32_t values[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const uint32_t unit = 1U << quads[q].length(i);
          values[i] = (static_cast<uint32_t>(bits) & (unit - 1)) + unit * quads[q].top_bit(i);
          bits >>= quads[q].length(i);
        }
        above[2 * q] = values[1];
        above[2 * q + 1] = values[3];
        upper[q] = two_coefficients(pack_halves(values[0], values[2]), quads[q].significant & kHalves);
        lower[q] = two_coefficients(pack_halves(values[1], values[3]), quads[q].significant >> 8 & kHalves);
      }
      if (y < rows) store_halves(to, upper, is_whole, x);
      if (y + 1 < rows) store_halves(to + block_.band.pitch, lower, is_whole, x);
    }
  }

  // For any block. The refinement passes, if there are any, must have been decoded.
  template <class Word>
  J2K_DEVICE void decode_general(ExponentRows& exponents) {
    const int width = rows_ > 0 ? block_.task.width : 0;
    for (int i = lane_index(); i < static_cast<int>(sizeof exponents); i += kWarpSize)
      exponents.rows[i % 2][i / 2] = 0;
    const int origin = 1 + lane_index() / team_size_ * (4 * team_size_ + 2);
    for (int y = 0; any_lane(y < rows_); y += 2) {
      sync_warp();
      for (int x = 4 * member_; any_lane(x < width); x += 4 * kWarpSize) {
        const bool is_inside = x < width && y < rows_;
        const uint32_t pair = is_inside ? scratch_.pair_at(x, y) : 0;
        const uint8_t* above = &exponents.rows[y / 2 % 2][origin + x];
        const auto predict = [&](int i) {
          return max(max(max(above[i - 1] + 0, above[i] + 0), max(above[i + 1] + 0, above[i + 2] + 0)), 2) -
                 1;
        };
        const QuadBytes quads[2] = {measure({pair}, predict(0)), measure({pair >> 16}, predict(2))};
        const uint32_t start = claim_bits(quads);
        if (is_inside) decode_pair<Word>(x, y, quads, start, &exponents.rows[1 - y / 2 % 2][origin + x]);
      }
    }
  }

  // The same for all of a team. A faulty block is zeroed.
  J2K_DEVICE BlockFault finish(BlockFault fault) const {
    const uint32_t team = ~0U >> (kWarpSize - team_size_) << (lane_index() - member_);
    if ((lanes_where(largest_bound_ > block_.task.exponent_limit) & team) != 0) {
      fault = BlockFault::kExponentBound;
    } else if (position_ > stream_.length + kMaxMagnitudePadding) {
      fault = BlockFault::kMagnitudesExhausted;
    }
    sync_warp();
    for (int y = 0; fault != BlockFault::kNone && y < block_.task.height; ++y) {
      for (int x = member_; x < block_.task.width; x += team_size_) block_.store(x, y, 0);
    }
    return fault;
  }

 private:
  static constexpr uint32_t kHalves = 0x00010001;

  static J2K_DEVICE uint32_t nibble_to_bytes(uint32_t nibble) { return nibble * 0x00204081U & 0x01010101U; }

  // A damaged block is decoded to its end, with its bounds held down, so that no lane leaves early.
  J2K_DEVICE QuadBytes measure(Quad quad, int predicted_exponent) {
    const uint32_t bound = (quad.has_several() ? predicted_exponent : 1) + quad.exponent_offset();
    largest_bound_ = max(largest_bound_, bound);
    const uint32_t known = nibble_to_bytes(quad.known());
    const uint32_t marked = nibble_to_bytes(quad.marked());
    return {known | marked, known & marked,
            (known | marked) * min(bound, uint32_t{block_.task.exponent_limit}) - known};
  }

  // Returns where the lane's bits start, and moves past those of the whole team.
  J2K_DEVICE uint32_t claim_bits(const QuadBytes (&quads)[2]) {
    const uint32_t length = quads[0].total_length() + quads[1].total_length();
    const uint32_t end = position_ + inclusive_sum(length, team_size_);
    position_ = from_lane(end, lane_index() | (team_size_ - 1));
    return end - length;
  }

  // A value is twice the magnitude less one, with the sign in place of its last bit.
  J2K_DEVICE uint32_t two_coefficients(uint32_t values, uint32_t significant) const {
    const int plane = block_.task.first_plane;
    const uint32_t magnitudes = (values >> 1 & 0x7FFF7FFFU) * (2U << plane >> block_.band.reversible) +
                                significant * (3U << plane >> block_.band.reversible);
    const uint32_t negative = values & kHalves;
    return (magnitudes ^ negative * 0xFFFFU) + negative;
  }

  J2K_DEVICE void store_halves(uint16_t* to, const uint32_t (&words)[2], bool is_whole, int x) const {
    if (is_whole) {
      *reinterpret_cast<uint2*>(to) = {words[0], words[1]};
      return;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (x + i < block_.task.width) to[i] = static_cast<uint16_t>(words[i / 2] >> (16 * (i % 2)));
    }
  }

  template <class Word>
  J2K_DEVICE void decode_pair(int x, int y, const QuadBytes (&quads)[2], uint32_t position,
                              uint8_t* exponents) const {
    const RefinementUnit unit = block_.task.passes > 1 ? scratch_.refinement_at(x, y) : RefinementUnit{};
    uint32_t rows[2][4];
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      const QuadBytes& quad = quads[column / 2];
      const uint2 words = stream_.read(position);
      uint64_t bits = uint64_t{words.y} << 32 | words.x;
#pragma unroll
      for (int row = 0; row < 2; ++row) {
        const int sample = column % 2 * 2 + row;
        const uint32_t length = quad.length(sample);
        const auto value = static_cast<uint32_t>((bits & ~(~uint64_t{0} << length)) |
                                                 uint64_t{quad.top_bit(sample)} << length);
        bits >>= length;
        position += length;
        if (row == 1) exponents[column] = static_cast<uint8_t>(32 - leading_zeros(value));
        rows[row][column] =
            merge<Word>((quad.significant >> (8 * sample) & 1) != 0, value, unit, 4 * column + y % 4 + row);
      }
    }
    store_four(x, y, rows[0]);
    if (y + 1 < rows_) store_four(x, y + 1, rows[1]);
  }

  template <class Word>
  J2K_DEVICE uint32_t merge(bool significant, uint32_t value, const RefinementUnit& unit, int place) const {
    const bool refined = !significant || block_.task.passes > 2;
    Word magnitude = significant ? Word{value >> 1} + 1 : 0;
    if (refined) magnitude = magnitude << 1 | ((unit.found | unit.bits) >> place & 1);
    const uint32_t negative = significant ? value : uint32_t{unit.negative} >> place;
    return reconstruct<Word>(block_.band, magnitude, block_.task.first_plane - (refined ? 1 : 0),
                             (negative & 1) != 0);
  }

  J2K_DEVICE void store_four(int x, int y, const uint32_t (&values)[4]) const {
    const size_t index = block_.index_of(x, y);
    const bool is_whole = index % 4 == 0 && x + 4 <= block_.task.width;
    if (block_.band.narrow != 0) {
      const uint32_t words[2] = {pack_halves(values[0], values[1]), pack_halves(values[2], values[3])};
      store_halves(reinterpret_cast<uint16_t*>(block_.plane) + index, words, is_whole, x);
    } else if (is_whole) {
      reinterpret_cast<uint4*>(block_.plane)[index / 4] = {values[0], values[1], values[2], values[3]};
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (x + i < block_.task.width) block_.store(x + i, y, values[i]);
      }
    }
  }

  const BlockView& block_;
  const HtScratch& scratch_;
  MagnitudeStream stream_;
  int team_size_;
  int member_;
  int rows_;
  uint32_t position_ = 0;
  uint32_t largest_bound_ = 0;
};

}  // namespace j2kcuda
