// A lane's view of a run of bytes at any alignment, four at a time. Each stream loads a word ahead
// of its use, to hide the latency, and so reads up to 12 bytes beyond the run.
#pragma once

#include "runtime/simt.cuh"

namespace j2kcuda {

// The top bit of each byte whose other seven are set.
J2K_DEVICE uint32_t full_low_bits(uint32_t word) {
  return ((word & 0x7F7F7F7FU) + 0x01010101U) & 0x80808080U;
}
// The top bit of each byte that is 0xFF.
J2K_DEVICE uint32_t full_bytes(uint32_t word) { return word & full_low_bits(word); }

// The bytes of a word that lie beyond the first `valid`, for `valid` below 4.
J2K_DEVICE uint32_t bytes_beyond(int valid) { return valid <= 0 ? ~0U : ~0U << (8 * valid); }

class ForwardWords {
 public:
  J2K_DEVICE void start(const uint8_t* bytes, uint32_t length) {
    const auto misalignment = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(bytes) & 3);
    const auto* first = reinterpret_cast<const uint32_t*>(bytes - misalignment);
    low_ = first[0];
    high_ = first[1];
    ahead_ = first + 2;
    shift_ = 8 * misalignment;
    left_ = static_cast<int>(length);
  }

  // The first byte is the lowest. Those beyond the end are `kPadding`.
  template <uint8_t kPadding>
  J2K_DEVICE uint32_t next() {
    uint32_t word = funnel_right(low_, high_, shift_);
    low_ = high_;
    if (left_ >= 4) {
      high_ = *ahead_++;
    } else {
      word = (word & ~bytes_beyond(left_)) | (kPadding * 0x01010101U & bytes_beyond(left_));
    }
    left_ -= 4;
    return word;
  }

  J2K_DEVICE int padding_given() const { return -left_; }

 private:
  const uint32_t* ahead_;
  uint32_t low_;
  uint32_t high_;
  uint32_t shift_;
  int left_;
};

class BackwardWords {
 public:
  J2K_DEVICE void start(const uint8_t* end, uint32_t length) {
    const auto misalignment = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(end) & 3);
    const auto* last = reinterpret_cast<const uint32_t*>(end - misalignment);
    high_ = last[0];
    low_ = last[-1];
    ahead_ = last - 2;
    shift_ = 8 * misalignment;
    left_ = static_cast<int>(length);
  }

  // The last byte is the lowest. Those before the start are 0.
  J2K_DEVICE uint32_t next() {
    uint32_t word = swap_bytes(funnel_right(low_, high_, shift_));
    high_ = low_;
    if (left_ >= 4) {
      low_ = *ahead_--;
    } else {
      word &= ~bytes_beyond(left_);
    }
    left_ -= 4;
    return word;
  }

 private:
  const uint32_t* ahead_;
  uint32_t low_;
  uint32_t high_;
  uint32_t shift_;
  int left_;
};

}  // namespace j2kcuda
