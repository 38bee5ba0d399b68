// One lane's readers for the bit streams of an HT block (T.814 7.1).
#pragma once

#include "stages/blocks/ht/codes.h"
#include "stages/blocks/word_streams.cuh"

namespace j2kcuda {

// The stuffing bits in a word of a forward stream: the top bit of each byte that follows 0xFF.
J2K_DEVICE uint32_t forward_stuffing(uint32_t word, uint32_t previous_word) {
  return full_bytes(funnel_right(previous_word, word, 24));
}

// Closes the gaps that the given bits leave.
J2K_DEVICE uint32_t drop_bits(uint32_t word, uint32_t bits) {
  while (bits != 0) {
    const uint32_t below = 0x7FFFFFFFU >> leading_zeros(bits);
    word = (word & below) | (word >> 1 & ~below);
    bits &= below;
  }
  return word;
}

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
  J2K_DEVICE void append_without(uint32_t word, uint32_t stuffing) {
    append(drop_bits(word, stuffing), 32 - count_ones(stuffing));
  }

  uint64_t bits_ = 0;
  int count_ = 0;
};

// SigProp.
class ForwardBits : public BitBuffer {
 public:
  J2K_DEVICE ForwardBits(const uint8_t* bytes, uint32_t length) { words_.start(bytes, length); }

  // Makes at least 32 bits ready.
  J2K_DEVICE void fill() {
    while (count_ < 32) {
      const uint32_t word = words_.next<0>();
      append_without(word, forward_stuffing(word, previous_));
      previous_ = word;
    }
  }

 private:
  ForwardWords words_;
  uint32_t previous_ = 0;
};

// VLC and MagRef: after a byte above 0x8F, one whose low seven bits are set holds only those.
class BackwardBits : public BitBuffer {
 public:
  J2K_DEVICE BackwardBits(const uint8_t* end, uint32_t length) { words_.start(end, length); }

  // The VLC stream starts in the top half of the byte that also ends the suffix length.
  J2K_DEVICE void start_with_half(uint32_t byte) {
    const bool stuffed = (byte & 0x70) == 0x70;
    append(byte >> 4 & (stuffed ? 7 : 15), stuffed ? 3 : 4);
    previous_ = byte << 24;
  }

  // Makes at least 32 bits ready.
  J2K_DEVICE void fill() {
    while (count_ < 32) {
      const uint32_t word = words_.next();
      const uint32_t before = funnel_right(previous_, word, 24);
      append_without(word, full_low_bits(word) & before & ((before & 0x70707070U) + 0x70707070U));
      previous_ = word;
    }
  }

 private:
  BackwardWords words_;
  uint32_t previous_ = ~0U;
};

// The symbols of the adaptive run-length code (7.3.3). They depend on nothing else, so they are
// decoded ahead, and taking one needs no branch.
class MelSymbols : public BitBuffer {
 public:
  J2K_DEVICE MelSymbols(const uint8_t* suffix, uint32_t length) : last_(suffix[length - 2] | 0x0FU) {
    words_.start(suffix, length - 2);
  }

  // Makes the three ready that a pair of quads can take.
  J2K_DEVICE void fill() {
    while (count_ < 3) {
      if (code_bits_ < 6) read_word();
      const auto exponent = static_cast<int>(kMelExponents >> (4 * state_) & 15);
      const auto top = static_cast<uint32_t>(code_ >> 32);
      const bool is_full_run = top >> 31 != 0;
      const auto zeros = static_cast<int>(is_full_run ? 1U << exponent : top >> (31 - exponent));
      const int one = is_full_run ? 0 : 1;
      count_ += zeros;
      append(one, one);
      state_ = clamp_to(state_ + 1 - 2 * one, 0, kLastMelState);
      code_ <<= 1 + one * exponent;
      code_bits_ -= 1 + one * exponent;
    }
  }

 private:
  // Its bits come most significant first. The suffix length, in the last byte and a half, reads as ones.
  J2K_DEVICE void read_word() {
    const int whole_bytes = -words_.padding_given();
    uint32_t word = words_.next<0xFF>();
    if (whole_bytes >= 0 && whole_bytes < 4) word ^= (last_ ^ 0xFF) << (8 * whole_bytes);
    const uint32_t stuffing = forward_stuffing(word, previous_);
    previous_ = word;
    code_bits_ += 32 - count_ones(stuffing);
    code_ |= uint64_t{drop_bits(swap_bytes(word), swap_bytes(stuffing))} << (64 - code_bits_);
  }

  ForwardWords words_;
  uint32_t last_;
  uint32_t previous_ = 0;
  uint64_t code_ = 0;
  int code_bits_ = 0;
  int state_ = 0;
};

}  // namespace j2kcuda
