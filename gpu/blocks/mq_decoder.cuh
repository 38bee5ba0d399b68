// One lane's MQ decoder (T.800 annex C).
#pragma once

#include "blocks/classic_tables.h"
#include "blocks/word_streams.cuh"

namespace j2kcuda {

// The interval sits in the top 16 bits of its word and the code register in a 64-bit one aligned
// with it, so one count of leading zeros renormalises, and bytes come in four at a time.
class MqDecoder {
 public:
  // `contexts` is the lane's first word of kContextCount that lie a warp apart.
  J2K_DEVICE MqDecoder(const ClassicTables& tables, uint32_t* contexts)
      : tables_(tables), contexts_(contexts) {}

  J2K_DEVICE void reset_contexts() {
    for (int context = 0; context < kContextCount; ++context) {
      contexts_[context * kWarpSize] = tables_.initial_estimates[context];
    }
  }

  J2K_DEVICE void start(const uint8_t* bytes, uint32_t length, bool raw) {
    words_.start(bytes, length);
    interval_ = raw ? 0 : 0x80000000U;
    code_ = 0;
    spare_bits_ = -15;  // Puts the first bit just below the interval's top one.
    after_ff_ = false;
    refill();
  }

  J2K_DEVICE uint32_t decode(uint32_t context) {
    uint32_t& estimate = contexts_[context * kWarpSize];
    const uint32_t entry = estimate;
    const uint32_t probability = entry & 0xFFFF0000U;
    interval_ -= probability;
    const bool in_lower = static_cast<uint32_t>(code_ >> 32) < probability;
    const bool is_lps = in_lower != (interval_ < probability);
    if (in_lower) {
      interval_ = probability;
    } else {
      code_ -= uint64_t{probability} << 32;
    }
    const int shift = leading_zeros(interval_);
    if (shift != 0) estimate = tables_.estimates[entry >> (is_lps ? 8 : 1) & 127];
    interval_ <<= shift;
    consume(shift);
    return (entry & 1) ^ (is_lps ? 1 : 0);
  }

  // A raw segment (D.6) is stuffed as an MQ one is, so it can pass through the same register.
  J2K_DEVICE uint32_t raw_bit() {
    const auto bit = static_cast<uint32_t>(code_ >> 62 & 1);
    consume(1);
    return bit;
  }

  // How many bits from beyond the data's end have reached the interval.
  J2K_DEVICE int padding_in_use() const { return 8 * words_.padding_given() - spare_bits_; }

 private:
  J2K_DEVICE void consume(int bits) {
    code_ <<= bits;
    spare_bits_ -= bits;
    if (spare_bits_ < 0) refill();
  }

  J2K_DEVICE void refill() {
    uint32_t word = words_.next<0xFF>();
    if (!after_ff_ && !has_byte_ff(word)) {
      code_ += uint64_t{swap_bytes(word)} << (16 - spare_bits_);
      spare_bits_ += 32;
      return;
    }
#pragma unroll 1
    for (int i = 0; i < 4; ++i, word >>= 8) {
      // A marker ends the data, and ones follow. Any other byte after 0xFF overlaps it by a carry bit,
      // which a raw segment ignores.
      if (after_ff_ && (word & 0xFF) > 0x8F) {
        word = ~0U;
        words_.end_within_last(i);
        spare_bits_ += 8;
      } else {
        if (after_ff_ && interval_ == 0) word &= ~0x80U;
        spare_bits_ += after_ff_ ? 7 : 8;
      }
      code_ += uint64_t{word & 0xFF} << (48 - spare_bits_);
      after_ff_ = (word & 0xFF) == 0xFF;
    }
  }

  const ClassicTables& tables_;
  uint32_t* contexts_;
  ForwardWords words_;
  uint64_t code_;
  uint32_t interval_;  // 0 in a raw segment.
  int spare_bits_;  // Those in the code register below the interval's 16.
  bool after_ff_;
};

}  // namespace j2kcuda
