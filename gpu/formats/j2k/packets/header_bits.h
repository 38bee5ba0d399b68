// The bits of a packet header (T.800 B.10.1).
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tables/picture.h"

namespace j2kcuda {

// Most significant bit first; the byte after 0xFF holds seven bits. Past the end it gives zeros.
// It reads ahead, so that fields and runs take no loop, and gives the excess back at the end.
class HeaderBits {
 public:
  explicit HeaderBits(Bytes bytes) : bytes_(bytes) {}

  // The next 32 bits.
  uint32_t peek() {
    if (count_ < 32) [[unlikely]]
      refill();
    return static_cast<uint32_t>(window_ >> 32);
  }

  // Of those that were peeked at.
  void skip(int count) {
    window_ <<= count;
    count_ -= count;
  }

  uint32_t bit() { return static_cast<uint32_t>(few_bits(1)); }

  uint64_t bits(int count) {
    if (count <= 32) [[likely]]
      return few_bits(count);
    const uint64_t high = few_bits(count - 32);
    return high << 32 | few_bits(32);
  }

  // Reads a run of equal bits and the other bit that ends it, but stops once the run is `longest`.
  template <uint32_t kBit>
  uint32_t run_of(uint32_t longest) {
    const auto run = static_cast<uint32_t>(std::countl_zero((kBit == 0 ? peek() : ~peek()) | 1));
    if (run < 31) [[likely]] {
      skip(static_cast<int>(std::min(run + 1, longest)));
      return std::min(run, longest);
    }
    uint32_t length = 0;
    while (length < longest && bit() == kBit) ++length;
    return length;
  }

  // Ends the header and returns its length, which exceeds the input's if the header is cut.
  size_t finish() {
    while (fetched_ > 0 && count_ >= size_of(fetched_ - 1)) count_ -= size_of(--fetched_);
    return fetched_ += size_of(fetched_) == 7 ? 1 : 0;
  }

  // Whether a marker stood where only header bits may. Must follow finish.
  [[nodiscard]] bool met_marker() const { return first_marker_ < fetched_; }

 private:
  [[nodiscard]] uint32_t byte_at(size_t at) const { return at < bytes_.size() ? bytes_[at] : 0; }
  [[nodiscard]] int size_of(size_t at) const { return at > 0 && byte_at(at - 1) == 0xFF ? 7 : 8; }

  uint64_t few_bits(int count) {
    const uint64_t value = uint64_t{peek()} >> (32 - count);
    skip(count);
    return value;
  }

  void refill() {
    if (fetched_ > 0 && fetched_ + 4 <= bytes_.size()) {
      const uint8_t* at = &bytes_[fetched_];
      const uint32_t word = uint32_t{at[0]} << 24 | uint32_t{at[1]} << 16 | uint32_t{at[2]} << 8 | at[3];
      const uint32_t before = uint32_t{at[-1]} << 24 | word >> 8;
      if ((((before & 0x7F7F7F7FU) + 0x01010101U) & before & 0x80808080U) == 0) {
        window_ |= uint64_t{word} << (32 - count_);
        count_ += 32;
        fetched_ += 4;
        return;
      }
    }
    for (; count_ < 32; ++fetched_) {
      const int size = size_of(fetched_);
      if (byte_at(fetched_) >> size != 0) first_marker_ = std::min(first_marker_, fetched_);
      window_ |= uint64_t{byte_at(fetched_)} << (64 - size) >> count_;
      count_ += size;
    }
  }

  Bytes bytes_;
  size_t fetched_ = 0;
  size_t first_marker_ = SIZE_MAX;
  uint64_t window_ = 0;
  int count_ = 0;
};

}  // namespace j2kcuda
