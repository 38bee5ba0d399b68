// What the block decoders' kernel files share.
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/block_view.h"

namespace j2kcuda {

J2K_DEVICE void report_status(Workspace frame, uint32_t block, BlockStatus status) {
  frame[decode_tables(frame).statuses][block] = status;
  if (status.fault != BlockFault::kNone) *decode_tables(frame).fault_flag = 1;
}

// The classic decoder's warps have little use for memory, so beside their work the zeroing costs next to
// nothing. A frame with too few of them leaves it to a kernel of its own.
J2K_PORTABLE bool is_zeroed_by_classic_decoder(const DecodeTables& tables) {
  return tables.fills.count <= uint64_t{kWarpSize} * tables.groups[kClassicPath].count;
}

template <class Word>
J2K_DEVICE void zero_rows(uint8_t* first, const ZeroFill& fill, uint32_t thread, uint32_t threads) {
  const uint32_t words = fill.row_bytes / sizeof(Word);
  const uint32_t across = min(max(words, 1U), threads);
  const uint32_t down = threads / across;
  if (thread >= across * down) return;
#pragma unroll 1
  for (uint32_t column = thread % across; column < words; column += across) {
    uint8_t* at = first + size_t{thread / across} * fill.pitch + column * sizeof(Word);
    for (uint32_t row = thread / across; row < fill.rows; row += down, at += size_t{down} * fill.pitch)
      *reinterpret_cast<Word*>(at) = Word{};
  }
}

// So many threads call it together, each with its number.
J2K_DEVICE void zero_rectangle(Workspace frame, ZeroFill fill, uint32_t thread, uint32_t threads) {
  if ((fill.offset | fill.row_bytes) % sizeof(uint4) == 0) {
    zero_rows<uint4>(frame.at<uint8_t>(fill.offset), fill, thread, threads);
  } else {
    zero_rows<uint16_t>(frame.at<uint8_t>(fill.offset), fill, thread, threads);
  }
}

// Each count of groups is the most that any frame of the batch has.
void launch_classic_decoder(const Batch& batch, uint32_t groups, uint32_t split, CudaStream stream);
void launch_ht_decoder(const Batch& batch, uint32_t general_groups, uint32_t plain_groups,
                       uint32_t widest_block, CudaStream stream);

}  // namespace j2kcuda
