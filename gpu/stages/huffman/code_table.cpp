#include "stages/huffman/code_table.h"

#include <algorithm>

namespace j2kcuda {
namespace {

// Calls visit(the code in the highest of 16 bits, its length, its symbol), in ascending order (T.81 annex C).
template <class Visit>
void for_each_code(const HuffmanCode& code, Visit visit) {
  uint32_t next = 0;
  const uint8_t* symbol = code.symbols.data();
  for (uint32_t length = 1; length <= kLongestHuffmanCode; ++length) {
    for (int i = 0; i < code.counts[length - 1]; ++i, next += 1U << (kLongestHuffmanCode - length))
      visit(next, length, *symbol++);
  }
}

template <class AdvanceOf>
void fill_code_table(const HuffmanCode& code, CodeTable& table, AdvanceOf advance_of) {
  constexpr uint32_t kRootBits = CodeTable::kRootBits;
  constexpr uint32_t kRestBits = kLongestHuffmanCode - kRootBits;
  constexpr uint16_t kUnused = CodeEntry::symbol(1, 0, CodeEntry::kNoSuchCode).bits;
  std::ranges::fill(table.root, kUnused);
  std::ranges::fill(table.long_codes, kUnused);

  // The last code under a link is its longest, and so gives the link its size.
  uint32_t first = 0;
  uint32_t end = 0;
  for_each_code(code, [&](uint32_t bits, uint32_t length, uint8_t) {
    if (length <= kRootBits) return;
    uint16_t& link = table.root[bits >> kRestBits];
    if (link == kUnused) first = end;
    link = CodeEntry::link(first, length - kRootBits).bits;
    end = first + (1U << (length - kRootBits));
  });

  for_each_code(code, [&](uint32_t bits, uint32_t length, uint8_t symbol) {
    const uint16_t entry = CodeEntry::symbol(length, symbol % 16, advance_of(symbol)).bits;
    uint16_t* const root = &table.root[bits >> kRestBits];
    if (length <= kRootBits) {
      std::fill_n(root, 1U << (kRootBits - length), entry);
      return;
    }
    const CodeEntry link{*root};
    const uint32_t index = bits % (1U << kRestBits) >> (kRestBits - link.index_bits());
    std::fill_n(&table.long_codes[link.first() + index], 1U << (kRootBits + link.index_bits() - length),
                entry);
  });
}

}  // namespace

void fill_dc_table(const HuffmanCode& code, CodeTable& table) {
  fill_code_table(code, table, [](uint8_t) { return 1U; });
}

// Like libjpeg, it takes every symbol with no value for the end of the block, except the run of 16 zeros.
void fill_ac_table(const HuffmanCode& code, CodeTable& table) {
  fill_code_table(code, table, [](uint8_t symbol) {
    return symbol % 16 == 0 && symbol != 0xF0 ? CodeEntry::kEndOfBlock : symbol / 16 + 1U;
  });
}

}  // namespace j2kcuda
