// One lane's readers for the bit streams of an HT block (T.814 7.1).
#pragma once

#include "blocks/ht_codes.h"
#include "blocks/word_streams.cuh"

namespace j2kcuda {

// Unstuffed bits, the next one lowest.
class BitBuffer {
 public:
  J2K_DEVICE uint32_t peek() const { return static_cast<uint32_t>(bits_); }
  J2K_DEVICE void skip(uint32_t count) {
    bits_ >>= count;
    count_ -= static_cast<int>(count);
  }
  J2K_DEVICE uint32_t take_bit() {
    const uint32_t bit = peek() & 1;
    skip(1);
    return bit;
  }

 protected:
  J2K_DEVICE void append(uint32_t bits, int count) {
    bits_ |= uint64_t{bits} << count_;
    count_ += count;
  }

  uint64_t bits_ = 0;
  int count_ = 0;
};

// MagSgn and SigProp: the byte after 0xFF holds seven bits.
template <uint8_t kPadding>
class ForwardBits : public BitBuffer {
 public:
  J2K_DEVICE ForwardBits(const uint8_t* bytes, uint32_t length) { words_.start(bytes, length); }

  // Makes at least 32 bits ready.
  J2K_DEVICE void fill() {
    while (count_ < 32) {
      uint32_t word = words_.next<kPadding>();
      if (!after_ff_ && !has_byte_ff(word)) {
        append(word, 32);
        return;
      }
#pragma unroll 1
      for (int i = 0; i < 4; ++i, word >>= 8) {
        append(word & (after_ff_ ? 0x7F : 0xFF), after_ff_ ? 7 : 8);
        after_ff_ = (word & 0xFF) == 0xFF;
      }
    }
  }

  // Padding bytes of 0xFF hold seven bits each.
  J2K_DEVICE int padding_read() const { return words_.padding_given() - count_ / 7; }

 private:
  ForwardWords words_;
  bool after_ff_ = false;
};

// VLC and MagRef: after a byte above 0x8F, one whose low seven bits are set holds only those.
class BackwardBits : public BitBuffer {
 public:
  J2K_DEVICE BackwardBits(const uint8_t* end, uint32_t length) { words_.start(end, length); }

  // The VLC stream starts in the top half of the byte that also ends the suffix length.
  J2K_DEVICE void start_with_half(uint32_t byte) {
    const bool stuffed = (byte & 0x70) == 0x70;
    append(byte >> 4 & (stuffed ? 7 : 15), stuffed ? 3 : 4);
    after_high_ = byte > 0x8F;
  }

  // Makes at least 32 bits ready.
  J2K_DEVICE void fill() {
    while (count_ < 32) {
      uint32_t word = words_.next();
      if ((((word & 0x7F7F7F7FU) + 0x01010101U) & 0x80808080U) == 0) {
        append(word, 32);
        after_high_ = word >= 0x90000000U;
        return;
      }
#pragma unroll 1
      for (int i = 0; i < 4; ++i, word >>= 8) {
        const bool stuffed = after_high_ && (word & 0x7F) == 0x7F;
        append(word & (stuffed ? 0x7F : 0xFF), stuffed ? 7 : 8);
        after_high_ = (word & 0xFF) > 0x8F;
      }
    }
  }

 private:
  BackwardWords words_;
  bool after_high_ = true;
};

// The adaptive run-length code (7.3.3). Its bits come most significant first.
class MelDecoder {
 public:
  J2K_DEVICE MelDecoder(const uint8_t* suffix, uint32_t length)
      : next_(suffix + 1), left_(static_cast<int>(length)), ahead_(*suffix) {}

  J2K_DEVICE bool symbol() {
    if (run_ == 0) read_run();
    const bool is_one = run_ == 1;
    run_ = is_one ? 0 : run_ - 2;
    return is_one;
  }

 private:
  J2K_DEVICE void read_run() {
    if (count_ < 6) {
      // The suffix length, in the last byte and a half, reads as ones.
      const uint32_t byte = left_ > 2 ? ahead_ : left_ == 2 ? ahead_ | 0x0F : 0xFF;
      if (--left_ >= 2) ahead_ = *next_++;
      const int size = after_ff_ ? 7 : 8;
      bits_ |= byte << (32 - size) >> count_;
      count_ += size;
      after_ff_ = byte == 0xFF;
    }
    const auto exponent = static_cast<int>(kMelExponents >> (4 * state_) & 15);
    const bool is_full_run = bits_ >> 31 != 0;
    const int used = is_full_run ? 1 : 1 + exponent;
    run_ = is_full_run ? 2U << exponent : (bits_ >> (31 - exponent)) * 2 + 1;
    state_ = clamp_to(state_ + (is_full_run ? 1 : -1), 0, kLastMelState);
    bits_ <<= used;
    count_ -= used;
  }

  const uint8_t* next_;
  int left_;
  uint32_t ahead_;
  uint32_t bits_ = 0;
  int count_ = 0;
  int state_ = 0;
  uint32_t run_ = 0;  // Twice the zeros to come, plus 1 if a one follows them.
  bool after_ff_ = false;
};

}  // namespace j2kcuda
