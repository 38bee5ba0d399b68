// The MEL coder of an HT cleanup pass (T.814 annex F), for the host and the device.
#pragma once

#include "runtime/portable.h"
#include "stages/blocks/ht/codes.h"

namespace j2kcuda {

// The first is the lowest.
struct Bits {
  uint32_t value = 0;
  uint32_t count = 0;

  J2K_STAGE void append(uint32_t bits, uint32_t length) {
    value |= bits << count;
    count += length;
  }
};

struct MelSteps {
  // By 32 * state + run, and four symbols: the code << 14 | its length << 9 | the next state and run. A code
  // of 19 bits starts with a zero.
  uint32_t steps[32 * (kLastMelState + 1)][16];
};

constexpr uint32_t make_mel_step(int state, uint32_t run, uint32_t symbols) {
  uint32_t code = 0;
  uint32_t length = 0;
  for (int i = 0; i < 4; ++i) {
    const uint32_t exponent = kMelExponents >> (4 * state) & 15;
    if ((symbols >> i & 1) != 0) {
      code = code << (exponent + 1) | run;
      length += exponent + 1;
      state -= state > 0 ? 1 : 0;
      run = 0;
    } else if (++run >= 1U << exponent) {
      code = code << 1 | 1;
      ++length;
      state += state < kLastMelState ? 1 : 0;
      run = 0;
    }
  }
  return code << 14 | length << 9 | (32 * state + run);
}

constexpr MelSteps make_mel_steps() {
  MelSteps table{};
  for (int place = 0; place < 32 * (kLastMelState + 1); ++place) {
    for (uint32_t symbols = 0; symbols < 16; ++symbols)
      table.steps[place][symbols] = make_mel_step(place / 32, place % 32, symbols);
  }
  return table;
}

// The adaptive run-length code. With no `out` it only counts.
class MelEncoder {
 public:
  J2K_STAGE explicit MelEncoder(uint8_t* out) : out_(out) {}

  J2K_STAGE void put(Bits symbols) {
    while (symbols.count > 0) {
      const auto exponent = static_cast<int>(kMelExponents >> (4 * state_) & 15);
      const uint32_t zeros =
          symbols.value != 0 ? width_of(symbols.value & (0 - symbols.value)) - 1 : symbols.count;
      const uint32_t room = (1U << exponent) - run_;
      if (zeros < room && symbols.value == 0) {
        run_ += zeros;
        return;
      }
      const bool is_full_run = zeros >= room;
      put_bits(is_full_run ? 1 : run_ + zeros, is_full_run ? 1 : exponent + 1);
      state_ = clamp_to(state_ + (is_full_run ? 1 : -1), 0, kLastMelState);
      run_ = 0;
      const uint32_t used = is_full_run ? room : zeros + 1;
      symbols = {static_cast<uint32_t>(uint64_t{symbols.value} >> used), symbols.count - used};
    }
  }

  // 32 symbols. Unless they are mostly runs, it is quicker to look them up four at a time.
  J2K_STAGE void put_word(const MelSteps& table, uint32_t symbols) {
    if ((symbols & (symbols - 1)) == 0) return put({symbols, 32});
    uint32_t place = 32 * state_ + run_;
    for (int i = 0; i < 8; ++i, symbols >>= 4) {
      const uint32_t step = table.steps[place][symbols & 15];
      place = step & 511;
      put_bits(step >> 14, static_cast<int>(step >> 9 & 31));
    }
    state_ = static_cast<int>(place / 32);
    run_ = place % 32;
  }

  // Returns the length. The last byte is never 0xFF.
  J2K_STAGE int finish() {
    if (run_ > 0) put_bits(1, 1);
    if (count_ > 0 || byte_size_ == 7) put_bits(0, byte_size_ - count_);
    return length_;
  }

 private:
  // At most 24, the first highest.
  J2K_STAGE void put_bits(uint32_t bits, int count) {
    bits_ = bits_ << count | bits;
    for (count_ += count; count_ >= byte_size_; ++length_) {
      count_ -= byte_size_;
      const uint32_t byte = bits_ >> count_ & ((1U << byte_size_) - 1);
      if (out_ != nullptr) out_[length_] = static_cast<uint8_t>(byte);
      byte_size_ = byte == 0xFF ? 7 : 8;
    }
  }

  uint8_t* out_;
  int length_ = 0;
  uint32_t bits_ = 0;
  int count_ = 0;
  int byte_size_ = 8;
  int state_ = 0;
  uint32_t run_ = 0;
};

}  // namespace j2kcuda
