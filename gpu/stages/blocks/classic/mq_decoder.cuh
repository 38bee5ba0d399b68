// One lane's MQ decoder (T.800 annex C).
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/classic/tables.h"

namespace j2kcuda {

// Writes a segment as the binary fraction that it stands for, 16 bits at a time, with ones after it for
// three more. Returns its length in bits.
J2K_DEVICE uint32_t unstuff_codeword(const uint8_t* bytes, uint32_t length, bool is_raw, uint16_t* out) {
  uint32_t written = 0;
  uint32_t pending = 0;
  uint32_t count = 0;
  const auto write = [&](uint32_t half) {
    for (uint32_t at = written; half > 0xFFFF && at > 0; --at) {
      if (++out[at - 1] != 0) break;
    }
    out[written++] = static_cast<uint16_t>(half);
  };
  // A marker ends the data. Any other byte after 0xFF overlaps it by a carry bit, which a raw
  // segment ignores.
  for (uint32_t i = 0, bits = 8; i < length && (bits == 8 || bytes[i] <= 0x8F); ++i) {
    if (i % 16 == 0) prefetch(bytes + i + 48);
    pending = (pending << bits) + (bytes[i] & (is_raw && bits == 7 ? 0x7F : 0xFF));
    count += bits;
    bits = bytes[i] == 0xFF ? 7 : 8;
    if (count < 16) continue;
    count -= 16;
    write(pending >> count);
    pending &= ~(~0U << count);
  }
  const uint32_t total = 16 * written + count;
  write(pending << (16 - count) | 0xFFFFU >> count);
  for (int i = 0; i < 3; ++i) out[written + i] = 0xFFFF;
  return total;
}

// The interval and the code register sit in the top 16 bits of their words, so one count of leading zeros
// renormalises. Some lane of a warp needs more bits at almost every decision, so the lanes unstuff their
// segments beforehand, in step, and a refill is then a few instructions with no branch.
class MqDecoder {
 public:
  // `contexts` is the lane's first word of kContextCount that lie a warp apart.
  J2K_DEVICE MqDecoder(const ClassicTables& tables, uint32_t* contexts, uint16_t* room)
      : tables_(tables), contexts_(contexts), halves_(room) {}

  J2K_DEVICE void reset_contexts() {
    for (int context = 0; context < kContextCount; ++context) {
      contexts_[context * kWarpSize] = tables_.initial_estimates[context];
    }
  }

  J2K_DEVICE void start(const uint8_t* bytes, uint32_t length, bool is_raw) {
    length_ = unstuff_codeword(bytes, length, is_raw, halves_);
    interval_ = 0x80000000U;
    code_ = 0;
    lacking_bits_ = 0;
    taken_ = 0;
    next_ = halves_[0];
    consume(15);  // Puts the first bit just below the interval's top one.
  }

  J2K_DEVICE bool decode(uint32_t context) {
    uint32_t& estimate = contexts_[context * kWarpSize];
    const uint32_t entry = estimate;
    const uint32_t probability = entry & 0xFFFF0000U;
    interval_ -= probability;
    const bool in_lower = code_ < probability;
    const bool is_lps = in_lower != (interval_ < probability);
    interval_ = in_lower ? probability : interval_;
    code_ = min(code_, code_ - probability);
    const uint32_t successor = tables_.estimates[byte_of(entry, is_lps ? 1 : 0)];
    if (interval_ < 0x80000000U) estimate = successor;
    const int shift = normalising_shift(interval_);
    interval_ <<= shift;
    consume(shift);
    return ((entry & 1) != 0) != is_lps;
  }

  // A raw segment (D.6) is stuffed as an MQ one is, so it can pass through the same register.
  J2K_DEVICE bool raw_bit() {
    const bool bit = (code_ >> 30 & 1) != 0;
    consume(1);
    return bit;
  }

  // How many bits from beyond the data's end have reached the interval. It is exact up to 17.
  J2K_DEVICE int padding_in_use() const { return static_cast<int>(16 * taken_ - length_) + lacking_bits_; }

 private:
  J2K_DEVICE void consume(int bits) {
    code_ <<= bits;
    lacking_bits_ += bits;
    if (lacking_bits_ <= 0) return;
    code_ += next_ << lacking_bits_;
    lacking_bits_ -= 16;
    taken_ = min(taken_ + 1, length_ / 16 + 3);
    next_ = halves_[taken_];
  }

  const ClassicTables& tables_;
  uint32_t* contexts_;
  uint16_t* halves_;
  uint32_t length_ = 0;
  uint32_t taken_ = 0;
  uint32_t next_ = 0;  // Loaded ahead of its use, to hide the latency.
  uint32_t code_ = 0;
  uint32_t interval_ = 0;
  int lacking_bits_ = 0;  // Of the code register's top 16. If it is negative, there are so many to spare.
};

}  // namespace j2kcuda
