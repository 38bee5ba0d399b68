// The part of a packet header that gives the lengths of a block's new passes.
#pragma once

#include <cstdint>

#include "codestream/packets.h"

namespace j2kcuda {

struct SegmentLength {
  int passes = 0;
  uint64_t bytes = 0;
  const char* fault = nullptr;
};

// Reads the length that covers the first of `new_passes` passes, and says how many it covers. May
// find out, and record in `block`, which coder the block uses.
SegmentLength read_segment_length(HeaderBits& in, CodedBlock& block, uint8_t style, int new_passes);

}  // namespace j2kcuda
