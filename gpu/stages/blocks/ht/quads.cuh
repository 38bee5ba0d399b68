// One lane's decoder for the quads of an HT cleanup pass: their significance patterns and exponent
// offsets, from the MEL and VLC streams (T.814 7.3.4 to 7.3.7).
#pragma once

#include <span>

#include "stages/blocks/ht/readers.cuh"
#include "stages/blocks/ht/scratch.cuh"

namespace j2kcuda {

// Which quads of a pair have an exponent offset: bit 0 the first, bit 1 the second. One more mode
// stands for both, in a first row, after a MEL symbol of 0.
constexpr uint32_t kBothOffsets = 3;
constexpr uint32_t kPairedOffsets = 4;

struct HtTables {
  // By row (first or later), context and the next seven bits. From the lowest: the code's length (3
  // bits), whether the quad has an offset, what it adds to the next quad's context (3), a spare bit,
  // which of its lower samples are significant (2); and in the top half the Quad.
  uint32_t codes[2][8 * 128];
  // By mode and the next six bits; a byte each from the lowest: the prefixes' length together, the
  // suffixes' lengths (a nibble each), the first prefix's value and the second's.
  uint32_t offsets[kPairedOffsets + 1][64];
};

constexpr void fill_code_table(std::span<const QuadCode> codes, bool first_row, uint32_t (&table)[8 * 128]) {
  for (const QuadCode& code : codes) {
    const uint32_t pattern = code.significant;
    const uint32_t known = code.known & pattern;
    const uint32_t quad = known | ((code.ones & known) | (pattern & ~known)) << Quad::kMarkedShift |
                          ((pattern & (pattern - 1)) != 0 ? Quad::kSeveralSignificant : 0);
    const uint32_t context = first_row ? pattern >> 1 | (pattern & 1) : pattern >= 4 ? 2 : 0;
    const uint32_t lower = (pattern >> 1 & 1) | (pattern >> 2 & 2);
    for (int bits = code.codeword; bits < 128; bits += 1 << code.length) {
      table[code.context * 128 + bits] =
          quad << 16 | lower << 8 | context << 4 | code.has_offset << 3 | code.length;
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
  fill_code_table(kFirstRowCodes, true, tables.codes[0]);
  fill_code_table(kLaterRowCodes, false, tables.codes[1]);
  for (uint32_t mode = 0; mode <= kPairedOffsets; ++mode) {
    for (uint32_t bits = 0; bits < 64; ++bits) tables.offsets[mode][bits] = offset_entry(mode, bits);
  }
  return tables;
}

// How many words a lane needs for the significance of a row of samples.
J2K_PORTABLE uint32_t ht_row_words(uint32_t width) { return (width + 15) / 16 + 1; }

class QuadReader {
 public:
  J2K_DEVICE QuadReader(const HtTables& tables, const uint8_t* suffix, uint32_t length)
      : tables_(tables), mel_(suffix, length), vlc_(suffix + length - 2, length - 2) {
    vlc_.start_with_half(suffix[length - 2]);
  }

  // `row` is the lane's first word of ht_row_words(width) that lie a warp apart.
  J2K_DEVICE void read_block(const BlockTask& task, uint32_t* row, const HtScratch& scratch) {
    for (uint32_t i = 0; i < ht_row_words(task.width); ++i) row[i * kWarpSize] = 0;
    read_row<true>(task.width, 0, row, scratch);
    for (int y = 2; y < task.height; y += 2) read_row<false>(task.width, y, row, scratch);
  }

 private:
  template <bool kFirstRow>
  J2K_DEVICE void read_row(int width, int y, uint32_t* row, const HtScratch& scratch) {
    left_context_ = 0;
    uint32_t above = row[0] << 1;  // From the column before x.
    for (int x = 0; x < width; x += 16, row += kWarpSize) {
      above |= row[kWarpSize] << 17;
      const uint32_t contexts = above | above >> 1;
      above >>= 16;
      uint32_t pairs[4] = {};
      uint32_t lower = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (x + 4 * i >= width) continue;
        uint32_t codes[2];
        read_codes<kFirstRow>(contexts >> (4 * i), x + 4 * i + 2 < width, codes);
        pairs[i] = pack_halves(codes[0] >> 16, codes[1] >> 16);
        lower |= ((codes[0] >> 8 & 3) | (codes[1] >> 6 & 12)) << (4 * i);
      }
      row[0] = lower;
      above |= row[kWarpSize] << 1;
      scratch.quads_at(x, y) = {pairs[0], pairs[1], pairs[2], pairs[3]};
    }
  }

  // Gives two entries of HtTables::codes, with their offsets added.
  template <bool kFirstRow>
  J2K_DEVICE void read_codes(uint32_t above_contexts, bool has_second, uint32_t (&codes)[2]) {
    mel_.fill();
    vlc_.fill();  // A pair takes at most 30 bits.
    const uint32_t bits = vlc_.peek();
    const uint32_t symbols = mel_.peek();
    uint32_t used = 0;
    uint32_t symbols_used = 0;
#pragma unroll
    for (int q = 0; q < 2; ++q) {
      const uint32_t context = left_context_ | (kFirstRow ? 0 : above_contexts >> (2 * q) & 5);
      const bool exists = q == 0 || has_second;
      const bool is_coded = exists && (context != 0 || (symbols >> symbols_used & 1) != 0);
      symbols_used += exists && context == 0 ? 1 : 0;
      codes[q] = is_coded ? tables_.codes[kFirstRow ? 0 : 1][context * 128 + (bits >> used & 127)] : 0;
      used += codes[q] & 7;
      left_context_ = codes[q] >> 4 & 7;
    }

    uint32_t mode = (codes[0] >> 3 & 1) | (codes[1] >> 2 & 2);
    uint32_t base = 0;
    if (kFirstRow && mode == kBothOffsets) {
      if ((symbols >> symbols_used++ & 1) != 0) {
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
      codes[q] += (base + (entry >> (16 + 8 * q) & 0xFF) + (bits >> used & ~(~0U << suffix_length)))
                  << (16 + Quad::kOffsetShift);
      used += suffix_length;
    }
    vlc_.skip(used);
    mel_.skip(symbols_used);
  }

  const HtTables& tables_;
  MelSymbols mel_;
  BackwardBits vlc_;
  uint32_t left_context_ = 0;
};

}  // namespace j2kcuda
