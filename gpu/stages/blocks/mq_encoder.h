// The MQ encoder (T.800 C.2), for the host and for one lane of the device.
#pragma once

#include "stages/blocks/classic/encode_tables.h"
#include "tables/encode_tables.h"

namespace j2kcuda {

// The fewest of the finished bytes that, followed by the ones that a decoder supplies, lie in the
// interval that the encoder had at the mark.
J2K_STAGE int shortest_truncation(const MqMark& mark, const uint8_t* bytes, int length) {
  constexpr int kFraction = 20;
  int64_t low = ((int64_t{mark.byte} << 27) + (int64_t{mark.code} << mark.free_bits)) << kFraction;
  int64_t high = low + (int64_t{mark.interval} << (mark.free_bits + kFraction));
  int count = larger(mark.position - 1, 0);
  if (count >= length) return length;
  const auto bits_after = [&](int taken) { return taken > 0 && bytes[taken - 1] == 0xFF ? 7 : 8; };
  int place =
      27 + kFraction + (mark.position > 0 ? bits_after(count) : 0);  // Of the last taken byte's lowest bit.
  while (count < length && (count == 0 || low >= int64_t{1} << place || high < int64_t{1} << place)) {
    place -= bits_after(count);
    if (place < 0) return length;
    const int64_t taken = int64_t{bytes[count++]} << place;
    low -= taken;
    high -= taken;
  }
  return count > 1 && bytes[count - 1] == 0xFF ? count - 1 : count;
}

// `contexts` is the first of kContextCount words that lie kStride apart.
template <int kStride>
class MqEncoder {
 public:
  J2K_STAGE MqEncoder(const ClassicEncodeTables& tables, uint32_t* contexts, uint8_t* out, int capacity)
      : tables_(tables), contexts_(contexts), out_(out), capacity_(capacity) {
    for (int context = 0; context < kContextCount; ++context)
      contexts_[context * kStride] = tables_.initial_estimates[context];
  }

  J2K_STAGE void encode(uint32_t context, uint32_t bit) {
    uint32_t& estimate = contexts_[context * kStride];
    const uint32_t entry = estimate;
    const uint32_t probability = entry >> 16;
    const bool is_lps = ((entry ^ bit) & 1) != 0;
    interval_ -= probability;
    if (is_lps != (interval_ < probability)) {
      interval_ = probability;
    } else {
      code_ += probability;
    }
    int shift = 16 - width_of(interval_);
    if (shift != 0) estimate = tables_.estimates[entry >> (is_lps ? 8 : 0) & 0xFF];
    interval_ <<= shift;
    while (shift >= free_bits_) {
      shift -= free_bits_;
      put_byte();
    }
    code_ <<= shift;
    free_bits_ -= shift;
  }

  [[nodiscard]] J2K_STAGE MqMark mark() const {
    return {code_, static_cast<uint16_t>(interval_), static_cast<uint16_t>(position_),
            static_cast<uint8_t>(byte_), static_cast<uint8_t>(free_bits_)};
  }

  // Goes on from a mark, whatever has been written after it.
  J2K_STAGE void resume(const MqMark& mark) {
    code_ = mark.code;
    interval_ = mark.interval;
    position_ = mark.position;
    byte_ = mark.byte;
    free_bits_ = mark.free_bits;
  }

  [[nodiscard]] J2K_STAGE uint32_t& estimate(int context) const { return contexts_[context * kStride]; }

  // C.2.9. Returns the length, which exceeds the capacity if bytes were lost.
  J2K_STAGE int finish() {
    const uint32_t end = code_ + interval_;
    code_ |= 0xFFFF;
    if (code_ >= end) code_ -= 0x8000;
    put_byte();
    put_byte();
    if (byte_ == 0xFF) return position_ - 1;
    store();
    return position_;
  }

  // The same, less the bytes that a decoder does not need. So a block that is coded again does not
  // outgrow the one that rate control cut from a longer codeword.
  J2K_STAGE int finish_shortest() {
    const MqMark last = mark();
    const int length = finish();
    return length > capacity_ ? length : shortest_truncation(last, out_, length);
  }

 private:
  J2K_STAGE void store() {
    if (position_ > 0 && position_ <= capacity_) out_[position_ - 1] = static_cast<uint8_t>(byte_);
  }

  J2K_STAGE void put_byte() {
    code_ <<= free_bits_;
    if (byte_ != 0xFF) {
      byte_ += code_ >> 27;
      code_ &= (1U << 27) - 1;
    }
    store();
    ++position_;
    free_bits_ = byte_ == 0xFF ? 7 : 8;
    byte_ = code_ >> (27 - free_bits_);
    code_ &= (1U << (27 - free_bits_)) - 1;
  }

  const ClassicEncodeTables& tables_;
  uint32_t* contexts_;
  uint8_t* out_;
  int capacity_;
  uint32_t code_ = 0;
  uint32_t interval_ = 0x8000;
  uint32_t byte_ = 0;  // The last one, which a carry can still change. The first is a dummy.
  int position_ = 0;
  int free_bits_ = 12;
};

}  // namespace j2kcuda
