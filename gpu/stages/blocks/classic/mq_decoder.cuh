// One lane's MQ decoder (T.800 annex C).
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/classic/decode_tables.h"
#include "stages/blocks/word_streams.cuh"

namespace j2kcuda {

// Writes a segment as the binary fraction that it stands for, with ones after it to the end of the next whole
// word. Returns its length in bits.
J2K_DEVICE uint32_t unstuff_codeword(const uint8_t* bytes, uint32_t length, bool is_raw, uint32_t* out) {
  uint32_t written = 0;
  uint64_t pending = 0;
  uint32_t count = 0;
  const auto write = [&](uint64_t word) {
    for (uint32_t at = written; word >> 32 != 0 && at > 0; --at) {
      if (++out[at - 1] != 0) break;
    }
    out[written++] = static_cast<uint32_t>(word);
  };
  // A marker ends the data. Any other byte after 0xFF overlaps it by a carry bit, which a raw
  // segment ignores.
  ForwardWords in;
  in.start(bytes, length);
  uint32_t bits = 8;  // Of the next byte.
  for (int left = static_cast<int>(length); left > 0;) {
    prefetch(bytes + (length - left) + 64);
    uint32_t word = in.next<0xFF>();
    if (full_bytes(word) == 0 && bits == 8) {
      pending = pending << 32 | swap_bytes(word);
      count += 32;
      left -= 4;
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i, --left, word >>= 8) {
        const uint32_t byte = word & 0xFF;
        if (bits == 7 && byte > 0x8F) left = 0;
        if (left <= 0) break;
        pending = (pending << bits) + (is_raw && bits == 7 ? byte & 0x7F : byte);
        count += bits;
        bits = byte == 0xFF ? 7 : 8;
      }
    }
    if (count < 32) continue;
    count -= 32;
    write(pending >> count);
    pending &= ~(~0U << count);
  }
  const uint32_t total = 32 * written + count;
  write(pending << (32 - count) | ~0U >> count);
  out[written] = ~0U;
  return total;
}

// The interval and the code register sit in the top 16 bits of their words, so one count of leading zeros
// renormalises. Some lane of a warp needs more bits at almost every decision. So the lanes unstuff their
// segments beforehand, and the caller refills, with no branch, once for several decisions.
class MqDecoder {
 public:
  // The first kContextCount of the lane's words are its contexts.
  J2K_DEVICE MqDecoder(const ClassicDecodeTables& tables, LaneWords contexts, uint32_t* room)
      : tables_(tables), contexts_(contexts), room_(room) {}

  J2K_DEVICE void reset_contexts() {
    for (int context = 0; context < kContextCount; ++context) {
      contexts_[context] = tables_.initial_estimates[context];
    }
  }

  J2K_DEVICE void start(const uint8_t* bytes, uint32_t length, bool is_raw) {
    length_ = unstuff_codeword(bytes, length, is_raw, room_);
    last_word_ = length_ / 32 + 1;
    loaded_word_ = min(2U, last_word_);
    words_[0] = room_[0];
    words_[1] = room_[1];
    words_[2] = room_[loaded_word_];
    interval_ = 0x80000000U;
    code_ = words_[0] >> 1;
    position_ = 31;
    used_ = 0;
  }

  // Provides the next 32 bits. A decision takes at most 15 of them.
  J2K_DEVICE void refill() {
    const uint32_t before = position_;
    position_ += used_;
    used_ = 0;
    const uint32_t passes_word = (before ^ position_) & 32;
    if (passes_word != 0) {
      words_[0] = words_[1];
      words_[1] = words_[2];
      loaded_word_ = min(loaded_word_ + 1, last_word_);
    }
    load_if(passes_word, room_ + loaded_word_, words_[2]);
    ahead_ = funnel_left(words_[1], words_[0], position_);
  }
  J2K_DEVICE bool has_bits_for_two() const { return used_ <= 2; }

  // `flip` is kMpsBit to invert the decision.
  J2K_DEVICE bool decode(uint32_t context, uint32_t flip = 0) {
    uint32_t& estimate = (contexts_ + context)[0];
    const uint32_t entry = estimate;
    const bool is_lps = narrow(entry & 0xFFFF0000U);
    // One value serves twice: it picks a byte of the entry and scales it to an offset, and it has kMpsBit
    // exactly if the symbol is the more probable one.
    static_assert(kMpsBit == sizeof(uint32_t));
    const uint32_t choice = is_lps ? kMpsBit << 8 : kMpsBit;
    const uint32_t successor = *reinterpret_cast<const uint32_t*>(
        reinterpret_cast<const uint8_t*>(tables_.estimates) + add_byte_products(0, entry, choice));
    if (interval_ < 0x80000000U) estimate = successor;
    renormalise();
    return ((entry ^ choice ^ flip) & kMpsBit) == 0;
  }

  // The uniform context never adapts. Each decision takes at most two bits.
  template <int kCount>
  J2K_DEVICE uint32_t uniform_bits() {
    refill();
    uint32_t value = 0;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      value = 2 * value + (narrow(kUniformProbability) ? 1 : 0);
      renormalise();
    }
    return value;
  }

  // A raw segment (D.6) is stuffed as an MQ one is, so it can pass through the same register.
  J2K_DEVICE bool raw_bit() {
    const bool bit = (code_ >> 30 & 1) != 0;
    consume(1);
    return bit;
  }

  // How many bits from beyond the data's end have reached the interval.
  J2K_DEVICE int padding_in_use() const { return static_cast<int>(position_ + used_ - 16 - length_); }

 private:
  static constexpr uint32_t kUniformProbability =
      uint32_t{kMqStates[initial_state(kUniformContext)].probability} << 16;

  // Returns whether the symbol is the less probable one (LPS).
  J2K_DEVICE bool narrow(uint32_t probability) {
    interval_ -= probability;
    const bool in_lower = code_ < probability;
    const bool is_lps = in_lower != (interval_ < probability);
    interval_ = in_lower ? probability : interval_;
    code_ = min(code_, code_ - probability);
    return is_lps;
  }

  J2K_DEVICE void renormalise() {
    const auto shift = static_cast<uint32_t>(normalising_shift(interval_));
    interval_ <<= shift;
    consume(shift);
  }

  J2K_DEVICE void consume(uint32_t bits) {
    code_ = funnel_left(ahead_, code_, bits);
    ahead_ <<= bits;
    used_ += bits;
  }

  const ClassicDecodeTables& tables_;
  LaneWords contexts_;
  uint32_t* room_;
  uint32_t length_ = 0;  // In bits.
  uint32_t last_word_ = 0;
  uint32_t loaded_word_ = 0;
  uint32_t words_[3] = {};  // From the one at `position_`. The third is loaded early, to hide the latency.
  uint32_t position_ = 0;   // The bits that had entered the code register at the last refill.
  uint32_t used_ = 0;       // Those that have entered since.
  uint32_t ahead_ = 0;
  uint32_t code_ = 0;
  uint32_t interval_ = 0;
};

}  // namespace j2kcuda
