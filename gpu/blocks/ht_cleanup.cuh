// The samples of one lane's HT cleanup pass, from the MagSgn stream (T.814 7.3.8), and their store.
#pragma once

#include "blocks/ht_refinement.cuh"

namespace j2kcuda {

J2K_DEVICE uint32_t exponent_of(uint32_t value) { return static_cast<uint32_t>(32 - leading_zeros(value | 1)); }

class Cleanup {
 public:
  J2K_DEVICE Cleanup(const BlockView& block, const QuadReader& quads, uint32_t magnitude_bytes)
      : block_(block), quads_(quads), magnitudes_(block.data, magnitude_bytes) {}

  // For a block with 16-bit coefficients, no refinement and no region of interest.
  J2K_DEVICE BlockFault decode_plain() {
    const int width = block_.task.width;
    const bool aligned = block_.task.position % 8 == 0;
    for (int y = 0; y < block_.task.height; y += 2) {
      quads_.start_row(y);
      const bool has_lower = y + 1 < block_.task.height;
      auto* upper_row = reinterpret_cast<uint16_t*>(block_.plane) + block_.index_of(0, y);
      uint16_t* lower_row = upper_row + block_.band.pitch;
      // The lanes write to different blocks, so each gathers 16 bytes before it stores.
      for (int x = 0; x < width; x += 8) {
        uint4 upper{};
        uint4 lower{};
        plain_pair(x, upper.x, upper.y, lower.x, lower.y);
        if (x + 4 < width) plain_pair(x + 4, upper.z, upper.w, lower.z, lower.w);
        store_eight(upper_row + x, upper, aligned, width - x);
        if (has_lower) store_eight(lower_row + x, lower, aligned, width - x);
      }
    }
    return fault();
  }

  // For any block. The refinement passes, if there are any, must have been decoded.
  template <class Word>
  J2K_DEVICE BlockFault decode_general(const Refinement& refinement) {
    const BlockTask& task = block_.task;
    for (int y = 0; y < task.height; y += 2) {
      quads_.start_row(y);
      for (int x = 0; x < task.width; x += 4) {
        const RefinementUnit unit = task.passes > 1 ? refinement.unit_at(x, y) : RefinementUnit{};
        Quad pair[2];
        read_pair(x, pair);
        uint32_t rows[2][4];
        uint32_t exponents = 0;
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          const Quad& quad = pair[i / 4];
          const int column = i / 2;
          const int row = i % 2;
          const bool significant = quad.is_significant(i % 4);
          const uint32_t bits = quad.bits_to_read(i % 4);
          magnitudes_.fill();
          const auto value = static_cast<uint32_t>((magnitudes_.peek() & ((uint64_t{1} << bits) - 1)) |
                                                   uint64_t{quad.top_bit(i % 4)} << bits);
          magnitudes_.skip(bits);
          if (row == 1 && significant) exponents |= exponent_of(value) << (8 * column);
          rows[row][column] = merge<Word>(significant, value, unit, 4 * column + y % 4 + row);
        }
        quads_.keep_exponents(x, exponents);
        store_four(x, y, rows[0]);
        if (y + 1 < task.height) store_four(x, y + 1, rows[1]);
      }
    }
    return fault();
  }

 private:
  J2K_DEVICE BlockFault fault() const {
    if (largest_bound_ > block_.task.exponent_limit) return BlockFault::kExponentBound;
    return magnitudes_.padding_read() > kMaxMagnitudePadding ? BlockFault::kMagnitudesExhausted
                                                             : BlockFault::kNone;
  }

  // A damaged block is decoded to its end, with its bounds held down, so that no lane leaves early.
  J2K_DEVICE void read_pair(int x, Quad (&pair)[2]) {
    quads_.read_pair(x, pair);
#pragma unroll
    for (Quad& quad : pair) {
      largest_bound_ = max(largest_bound_, quad.bound);
      quad.bound = min(quad.bound, uint32_t{block_.task.exponent_limit});
    }
  }

  // `value` is twice the magnitude less one, with the sign in place of its last bit.
  J2K_DEVICE uint32_t plain_coefficient(const Quad& quad, int sample, uint32_t value) const {
    const uint32_t magnitude = ((value | 1) + 2) << block_.task.first_plane >> block_.band.reversible;
    return quad.is_significant(sample) ? ((value & 1) != 0 ? 0 - magnitude : magnitude) : 0;
  }

  // Gives each quad's upper and lower two coefficients as a word.
  J2K_DEVICE void plain_pair(int x, uint32_t& upper0, uint32_t& upper1, uint32_t& lower0, uint32_t& lower1) {
    Quad pair[2];
    read_pair(x, pair);
    uint32_t upper[4];
    uint32_t lower[4];
    uint32_t exponents = 0;
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      const Quad& quad = pair[column / 2];
      const int sample = column % 2 * 2;
      const uint32_t upper_bits = quad.bits_to_read(sample);
      const uint32_t lower_bits = quad.bits_to_read(sample + 1);
      magnitudes_.fill();  // Each sample takes at most 16 bits.
      const uint32_t bits = magnitudes_.peek();
      magnitudes_.skip(upper_bits + lower_bits);
      const uint32_t upper_value = (bits & ~(~0U << upper_bits)) | quad.top_bit(sample) << upper_bits;
      const uint32_t lower_value = (bits >> upper_bits & ~(~0U << lower_bits)) | quad.top_bit(sample + 1) << lower_bits;
      upper[column] = plain_coefficient(quad, sample, upper_value);
      lower[column] = plain_coefficient(quad, sample + 1, lower_value);
      if (quad.is_significant(sample + 1)) exponents |= exponent_of(lower_value) << (8 * column);
    }
    quads_.keep_exponents(x, exponents);
    upper0 = pack_halves(upper[0], upper[1]);
    upper1 = pack_halves(upper[2], upper[3]);
    lower0 = pack_halves(lower[0], lower[1]);
    lower1 = pack_halves(lower[2], lower[3]);
  }

  static J2K_DEVICE void store_eight(uint16_t* to, uint4 values, bool aligned, int room) {
    if (aligned && room >= 8) {
      *reinterpret_cast<uint4*>(to) = values;
      return;
    }
    const uint32_t words[4] = {values.x, values.y, values.z, values.w};
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (i < room) to[i] = static_cast<uint16_t>(words[i / 2] >> (16 * (i % 2)));
    }
  }

  template <class Word>
  J2K_DEVICE uint32_t merge(bool significant, uint32_t value, const RefinementUnit& unit, int place) const {
    const bool refined = !significant || block_.task.passes > 2;
    Word magnitude = significant ? Word{value >> 1} + 1 : 0;
    if (refined) magnitude = magnitude << 1 | ((unit.found | unit.bits) >> place & 1);
    const uint32_t negative = significant ? value : uint32_t{unit.negative} >> place;
    return reconstruct<Word>(block_.band, magnitude, block_.task.first_plane - (refined ? 1 : 0), (negative & 1) != 0);
  }

  J2K_DEVICE void store_four(int x, int y, const uint32_t (&values)[4]) const {
    const size_t index = block_.index_of(x, y);
    if (index % 4 != 0 || x + 4 > block_.task.width) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (x + i < block_.task.width) block_.store(x + i, y, values[i]);
      }
    } else if (block_.band.narrow != 0) {
      reinterpret_cast<uint2*>(block_.plane)[index / 4] = {pack_halves(values[0], values[1]),
                                                           pack_halves(values[2], values[3])};
    } else {
      reinterpret_cast<uint4*>(block_.plane)[index / 4] = {values[0], values[1], values[2], values[3]};
    }
  }

  const BlockView& block_;
  QuadReader quads_;
  ForwardBits<0xFF> magnitudes_;
  uint32_t largest_bound_ = 0;
};

}  // namespace j2kcuda
