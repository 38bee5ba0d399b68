// A Huffman code of JPEG as a look-up table of two levels.
#pragma once

#include "tables/jpeg_scan.h"

namespace j2kcuda {

// What a code stands for (T.81 F.2.2), in 16 bits. A code is followed by `value_bits` of a coefficient.
struct CodeEntry {
  static constexpr uint32_t kEndOfBlock = kDctSamples;
  static constexpr uint32_t kNoSuchCode = 127;  // As an advance, it ends the block too.

  static constexpr CodeEntry symbol(uint32_t code_bits, uint32_t value_bits, uint32_t advance) {
    return {advance << 9 | value_bits << 5 | (code_bits + value_bits)};
  }
  [[nodiscard]] J2K_PORTABLE uint32_t length() const { return bits & 31; }  // Of the code and the value.
  [[nodiscard]] J2K_PORTABLE uint32_t value_bits() const { return bits >> 5 & 15; }
  // Of the place in the block's zigzag order: the run of zeros, and the coefficient.
  [[nodiscard]] J2K_PORTABLE uint32_t advance() const { return bits >> 9; }

  // An entry of length 0 links to the second level, where `index_bits` more bits choose among the entries
  // from `first` on, which is even.
  static constexpr CodeEntry link(uint32_t first, uint32_t index_bits) {
    return {first << 7 | index_bits << 5};
  }
  [[nodiscard]] J2K_PORTABLE uint32_t first() const { return bits >> 8 << 1; }
  [[nodiscard]] J2K_PORTABLE uint32_t index_bits() const { return bits >> 5 & 7; }

  uint32_t bits;
};

struct alignas(16) CodeTable {
  static constexpr int kRootBits = 10;
  // Codes ascend with their lengths. So a link's codes have one entry each, unless it is the last link or the
  // length changes within it. Those few links take at most 64 + (4 + 8 + 16 + 32 + 64) entries.
  static constexpr int kLongEntries = 256 + 192;

  // Of the code in the highest bits of `window`.
  [[nodiscard]] J2K_PORTABLE CodeEntry find(uint32_t window) const {
    const CodeEntry entry{root[window >> (32 - kRootBits)]};
    if (entry.length() != 0) return entry;
    return {long_codes[entry.first() + (window << kRootBits >> (32 - entry.index_bits()))]};
  }

  uint16_t root[1 << kRootBits];
  uint16_t long_codes[kLongEntries];
};

void fill_dc_table(const HuffmanCode& code, CodeTable& table);
void fill_ac_table(const HuffmanCode& code, CodeTable& table);

}  // namespace j2kcuda
