// One lane's decoder for the quads of an HT cleanup pass: their significance patterns and exponent
// bounds, from the MEL and VLC streams (T.814 7.3.4 to 7.3.7).
#pragma once

#include <span>

#include "blocks/ht_streams.cuh"

namespace j2kcuda {

// Which quads of a pair have an exponent offset: bit 0 the first, bit 1 the second. One more mode
// stands for both, in a first row, after a MEL symbol of 0.
constexpr uint32_t kBothOffsets = 3;
constexpr uint32_t kPairedOffsets = 4;

struct HtTables {
  // By row (first or later), context and the next seven bits:
  // known << 12 | ones << 8 | significant << 4 | has_offset << 3 | length.
  uint16_t codes[2][8 * 128];
  // By mode and the next six bits; a byte each from the lowest: the prefixes' length together, the
  // suffixes' lengths (a nibble each), the first prefix's value and the second's.
  uint32_t offsets[kPairedOffsets + 1][64];
};

constexpr void fill_code_table(std::span<const QuadCode> codes, uint16_t (&table)[8 * 128]) {
  for (const QuadCode& code : codes) {
    for (int bits = code.codeword; bits < 128; bits += 1 << code.length) {
      table[code.context * 128 + bits] = static_cast<uint16_t>(code.known << 12 | code.ones << 8 |
                                                               code.significant << 4 | code.has_offset << 3 | code.length);
    }
  }
}

constexpr uint32_t offset_entry(uint32_t mode, uint32_t bits) {
  uint32_t used = 0;
  const auto bit = [&] { return bits >> used++ & 1; };
  const auto prefix = [&] { return bit() != 0 ? 1U : bit() != 0 ? 2U : bit() != 0 ? 3U : 5U; };
  const auto suffix_length = [](uint32_t value) { return value == 5 ? 5U : value == 3 ? 1U : 0U; };
  const uint32_t first = mode == kPairedOffsets || (mode & 1) != 0 ? prefix() : 0;
  const uint32_t second = mode == kPairedOffsets && first > 2 ? 1 + bit() : mode >= 2 ? prefix() : 0;
  return used | suffix_length(first) << 8 | suffix_length(second) << 12 | first << 16 | second << 24;
}

constexpr HtTables make_ht_tables() {
  HtTables tables{};
  fill_code_table(kFirstRowCodes, tables.codes[0]);
  fill_code_table(kLaterRowCodes, tables.codes[1]);
  for (uint32_t mode = 0; mode <= kPairedOffsets; ++mode) {
    for (uint32_t bits = 0; bits < 64; ++bits) tables.offsets[mode][bits] = offset_entry(mode, bits);
  }
  return tables;
}

struct Quad {
  uint32_t code;  // An entry of HtTables::codes.
  uint32_t bound;

  J2K_DEVICE uint32_t pattern() const { return code >> 4 & 15; }
  J2K_DEVICE bool is_significant(int sample) const { return (code >> (4 + sample) & 1) != 0; }
  J2K_DEVICE uint32_t top_bit(int sample) const { return code >> (8 + sample) & 1; }
  J2K_DEVICE uint32_t bits_to_read(int sample) const {
    return is_significant(sample) ? bound - (code >> (12 + sample) & 1) : 0;
  }
};

// Goes through a block's quads in pairs, four columns at a time.
class QuadReader {
 public:
  // `exponents` is the lane's first word of ht_exponent_words(width) that lie a warp apart. They
  // hold a byte for each column of the row above.
  J2K_DEVICE QuadReader(const HtTables& tables, const uint8_t* suffix, uint32_t length, int width,
                        uint32_t* exponents)
      : tables_(tables),
        mel_(suffix, length),
        vlc_(suffix + length - 2, length - 2),
        exponents_(exponents),
        width_(width) {
    vlc_.start_with_half(suffix[length - 2]);
    for (int x = 0; x < width + 4; x += 4) exponents_[x / 4 * kWarpSize] = 0;
  }

  J2K_DEVICE void start_row(int y) {
    first_row_ = y == 0;
    left_pattern_ = 0;
    above_left_ = 0;
    above_ = exponents_[0];
  }

  J2K_DEVICE void read_pair(int x, Quad (&quads)[2]) {
    const uint32_t above_right = exponents_[(x / 4 + 1) * kWarpSize];
    // For each quad, the four exponents from the column before it to the column after it.
    const uint32_t above[2] = {funnel_right(above_left_, above_, 24), funnel_right(above_, above_right, 8)};
    above_left_ = above_;
    above_ = above_right;

    vlc_.fill();  // A pair takes at most 30 bits.
    uint32_t bits = vlc_.peek();
    uint32_t used = 0;
#pragma unroll
    for (int q = 0; q < 2; ++q) {
      const uint32_t context = context_of(above[q]);
      uint32_t code = tables_.codes[first_row_ ? 0 : 1][context * 128 + (bits >> used & 127)];
      if ((q == 1 && x + 2 >= width_) || (context == 0 && !mel_.symbol())) code = 0;
      used += code & 7;
      quads[q].code = code;
      left_pattern_ = quads[q].pattern();
    }

    uint32_t mode = (quads[0].code >> 3 & 1) | (quads[1].code >> 2 & 2);
    uint32_t base = 0;
    if (first_row_ && mode == kBothOffsets) {
      if (mel_.symbol()) {
        base = 2;
      } else {
        mode = kPairedOffsets;
      }
    }
    // A suffix of 28 or more would have an extension, but is past every exponent limit as it stands.
    const uint32_t entry = tables_.offsets[mode][bits >> used & 63];
    used += entry & 0xFF;
#pragma unroll
    for (int q = 0; q < 2; ++q) {
      const uint32_t suffix_length = entry >> (8 + 4 * q) & 15;
      const uint32_t offset = base + (entry >> (16 + 8 * q) & 0xFF) + (bits >> used & ((1U << suffix_length) - 1));
      used += suffix_length;
      quads[q].bound = predicted_exponent(quads[q].pattern(), above[q]) + offset;
    }
    vlc_.skip(used);
  }

  // Must follow each read_pair, with a byte for each of the pair's lower samples; 0 if insignificant.
  J2K_DEVICE void keep_exponents(int x, uint32_t exponents) { exponents_[x / 4 * kWarpSize] = exponents; }

 private:
  J2K_DEVICE uint32_t context_of(uint32_t above) const {
    if (first_row_) return left_pattern_ >> 1 | (left_pattern_ & 1);
    return ((above & 0xFFFF) != 0 ? 1 : 0) | (left_pattern_ >= 4 ? 2 : 0) | (above > 0xFFFF ? 4 : 0);
  }

  static J2K_DEVICE uint32_t predicted_exponent(uint32_t pattern, uint32_t above) {
    const uint32_t largest = max(max(above & 0xFF, above >> 8 & 0xFF), max(above >> 16 & 0xFF, above >> 24));
    return (pattern & (pattern - 1)) != 0 ? max(largest, 2U) - 1 : 1;
  }

  const HtTables& tables_;
  MelDecoder mel_;
  BackwardBits vlc_;
  uint32_t* exponents_;
  int width_;
  bool first_row_ = true;
  uint32_t left_pattern_ = 0;
  uint32_t above_left_ = 0;
  uint32_t above_ = 0;
};

J2K_PORTABLE uint32_t ht_exponent_words(uint32_t width) { return (width + 3) / 4 + 1; }

}  // namespace j2kcuda
