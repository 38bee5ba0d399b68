// The part of a packet header that gives the number and the lengths of a block's new passes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "formats/j2k/packets/header_bits.h"
#include "formats/j2k/packets/packets.h"

namespace j2kcuda {

struct alignas(4) PassCountCode {
  uint8_t length;
  uint8_t passes;
  uint8_t passes_log2;
};

// T.800 table B.4, by the first nine bits. The code is a row of fields, each of which is all ones unless it
// is the last. So the last entry is not whole: seven more bits add to its passes.
inline constexpr std::array<PassCountCode, 512> kPassCountCodes = [] {
  std::array<PassCountCode, 512> codes{};
  for (int bits = 0; bits < 512; ++bits) {
    const auto [length, first] = bits < 0b1'0000'0000   ? std::pair{1, 1}
                                 : bits < 0b1'1000'0000 ? std::pair{2, 0}
                                 : bits < 0b1'1110'0000 ? std::pair{4, 3 - 0b1100}
                                                        : std::pair{9, 6 - 0b1111'00000};
    const auto passes = static_cast<uint8_t>(first + (bits >> (9 - length)));
    codes[bits] = {static_cast<uint8_t>(length), passes, static_cast<uint8_t>(std::bit_width(passes) - 1)};
  }
  return codes;
}();

inline int read_pass_count(HeaderBits& in) {
  const PassCountCode code = kPassCountCodes[in.peek() >> 23];
  in.skip(code.length);
  return code.passes + (code.passes == kPassCountCodes.back().passes ? static_cast<int>(in.bits(7)) : 0);
}

struct SegmentLength {
  int passes = 0;
  uint64_t bytes = 0;
  const char* fault = nullptr;
};

// T.800 B.10.7.1.
inline int length_field_width(const CodedBlock& block, int passes) {
  return block.length_bits + static_cast<int>(std::bit_width(static_cast<unsigned>(passes))) - 1;
}

inline SegmentLength read_classic_length(HeaderBits& in, const CodedBlock& block, uint8_t style,
                                         int new_passes) {
  int passes = new_passes;
  if ((style & (kBypass | kTerminateAll)) != 0) {
    for (passes = 1; passes < new_passes && !pass_starts_segment(style, block.passes + passes);) ++passes;
  }
  return {passes, in.bits(length_field_width(block, passes))};
}

// An HT set is a cleanup segment of one pass and a refinement segment of up to two.
inline SegmentLength read_ht_length(HeaderBits& in, const CodedBlock& block, int new_passes) {
  const int passes = block.passes % 3 == 1 ? std::min(new_passes, 2) : 1;
  return {passes, in.bits(length_field_width(block, passes))};
}

// Placeholder passes have no bytes and share the length field of the first real cleanup pass. So
// the field is first read as if the packet's last cleanup pass were that one. If it proves not to
// be, the field covers all the new passes, and may be a bit wider (T.814 B.3).
inline SegmentLength read_after_placeholders(HeaderBits& in, CodedBlock& block, uint8_t style,
                                             int new_passes) {
  const bool mixed = (style & kMixed) != 0;
  const int through_cleanup = new_passes - (block.passes + new_passes - 1) % 3;
  int width = 0;
  uint64_t bytes = 0;
  if (through_cleanup >= 1) {
    width = length_field_width(block, through_cleanup);
    bytes = in.bits(width);
    // In a mixed codestream an HT block makes itself known by a field that is longer than it need be.
    const bool is_ht = mixed ? block.length_bits > 3 && bytes > 1 && bytes >> (width - 1) == 0 : bytes > 0;
    if (is_ht) {
      block.coder = BlockCoder::kHt;
      return {through_cleanup, bytes};
    }
  }
  const int more = length_field_width(block, new_passes) - width;
  bytes = bytes << more | in.bits(more);
  if (bytes == 0) return {new_passes, 0};
  if (!mixed) return {new_passes, bytes, "it gives bytes to an HT block's placeholder passes"};
  block.coder = BlockCoder::kClassic;
  return {new_passes, bytes};
}

// Reads the length that covers the first of `new_passes` passes, and says how many it covers. May
// find out, and record in `block`, which coder the block uses.
inline SegmentLength read_segment_length(HeaderBits& in, CodedBlock& block, uint8_t style, int new_passes) {
  switch (block.coder) {
    case BlockCoder::kClassic: return read_classic_length(in, block, style, new_passes);
    case BlockCoder::kHt: return read_ht_length(in, block, new_passes);
    default: return read_after_placeholders(in, block, style, new_passes);
  }
}

}  // namespace j2kcuda
