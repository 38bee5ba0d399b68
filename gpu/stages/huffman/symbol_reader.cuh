// Reads Huffman symbols from any bit of a scan on, in one lane.
#pragma once

#include "runtime/simt.cuh"
#include "stages/huffman/huffman_tables.h"

namespace j2kcuda {

// The 32 bits from a position on, the first highest.
J2K_DEVICE uint32_t bits_at(const uint32_t* words, uint32_t position) {
  return funnel_left(swap_bytes(words[position / 32 + 1]), swap_bytes(words[position / 32]), position);
}

struct HuffmanSymbol {
  CodeEntry entry;
  uint32_t window;  // Starts with its code.

  // T.81 F.2.2.1: a value whose first bit is 0 is negative.
  J2K_DEVICE int value() const {
    const uint32_t mask = (1U << entry.value_bits()) - 1;
    const uint32_t bits = window >> (32 - entry.length()) & mask;
    return static_cast<int>(bits > mask / 2 ? bits : bits - mask);
  }
};

class SymbolReader {
 public:
  J2K_DEVICE SymbolReader(const uint32_t* words, uint32_t position)
      : words_(words),
        position_(position),
        high_(swap_bytes(words[position / 32])),
        low_(swap_bytes(words[position / 32 + 1])),
        ahead_(words[position / 32 + 2]) {}

  J2K_DEVICE uint32_t position() const { return position_; }

  // A symbol has 1 to 31 bits with its value. Words are loaded one early, so that it need not wait for them.
  J2K_DEVICE HuffmanSymbol read(const CodeTable& table) {
    const uint32_t window = funnel_left(low_, high_, position_);
    const CodeEntry entry = table.find(window);
    const uint32_t before = position_;
    position_ += entry.length();
    if (((before ^ position_) & 32) != 0) {
      high_ = low_;
      low_ = swap_bytes(ahead_);
      ahead_ = words_[position_ / 32 + 2];
    }
    return {entry, window};
  }

 private:
  const uint32_t* words_;
  uint32_t position_;
  uint32_t high_;
  uint32_t low_;
  uint32_t ahead_;
};

// Like copy_to_shared, with all of a thread's loads in flight together.
template <uint32_t kThreads, class T>
J2K_DEVICE void load_codes(T& shared, const T& global) {
  constexpr uint32_t kCount = sizeof(T) / alignof(uint4);
#pragma unroll
  for (uint32_t first = 0; first < kCount; first += kThreads) {
    if (const uint32_t i = first + threadIdx.x; first + kThreads <= kCount || i < kCount)
      reinterpret_cast<uint4*>(&shared)[i] = reinterpret_cast<const uint4*>(&global)[i];
  }
  sync_block();
}

}  // namespace j2kcuda
