// The bits of a packet header (T.800 B.10.1).
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "io/byte_reader.h"

namespace j2kcuda {

// Most significant bit first; the byte after 0xFF holds seven bits. Past the end it gives zeros.
// It reads ahead, so that fields and runs take no loop, and gives the excess back at the end.
class HeaderBits {
 public:
  explicit HeaderBits(Bytes bytes) : bytes_(bytes) {
    if (bytes.size() >= 8) take_unstuffed(big_endian_64(bytes.data()) >> 8);
  }

  // Reads ahead until it has at least 56 bits. To do that before each block is cheaper than to mispredict
  // when the bits run out.
  void top_up() {
    if (fetched_ == 0 || fetched_ + 7 > bytes_.size() ||
        !take_unstuffed(big_endian_64(&bytes_[fetched_ - 1]))) [[unlikely]]
      top_up_by_bytes();
  }

  // What has been read ahead, from the top bit down, and how many of those bits count.
  [[nodiscard]] uint64_t ahead() const { return window_; }
  [[nodiscard]] int count_ahead() const { return count_; }

  // The next 32 bits.
  uint32_t peek() {
    if (count_ < 32) [[unlikely]]
      top_up_by_bytes();
    return static_cast<uint32_t>(window_ >> 32);
  }

  // Of those that have been read ahead.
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
    const auto run = static_cast<uint32_t>(std::countl_zero(kBit == 0 ? peek() : ~peek()));
    if (run < std::min(longest, 32U)) [[likely]] {
      skip(static_cast<int>(run + 1));
      return run;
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

  // The word is the last byte that was fetched and the seven after it. Takes nothing if one of them is 0xFF.
  bool take_unstuffed(uint64_t word) {
    constexpr uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
    if ((((word & kLowBits) + 0x0101010101010101) & word & ~kLowBits) != 0) return false;
    // The bits of a byte that does not fit whole will be put in the same place again.
    window_ |= word << 8 >> count_;
    fetched_ += static_cast<unsigned>(63 - count_) / 8;
    count_ |= 56;
    return true;
  }

  [[gnu::noinline]] void top_up_by_bytes() {
    for (; count_ < 56; ++fetched_) {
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
