// The order in which the block decoders are launched, and the kernel that does the zero fills.
#include <algorithm>

#include "stages/blocks/decode_kernels.cuh"
#include "stages/blocks/decoding.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kFillWarps = 4;

template <class Word>
J2K_DEVICE void zero_rows(uint8_t* first, const ZeroFill& fill) {
  const uint32_t thread = threadIdx.x;
  const uint32_t words = fill.row_bytes / sizeof(Word);
  const uint32_t across = min(max(words, 1U), blockDim.x);
  const uint32_t down = blockDim.x / across;
  if (thread >= across * down) return;
#pragma unroll 1
  for (uint32_t column = thread % across; column < words; column += across) {
    uint8_t* at = first + size_t{thread / across} * fill.pitch + column * sizeof(Word);
    for (uint32_t row = thread / across; row < fill.rows; row += down, at += size_t{down} * fill.pitch)
      *reinterpret_cast<Word*>(at) = Word{};
  }
}

// A thread block to a rectangle.
__global__ void zero_uncoded(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  if (blockIdx.x >= decode_tables(frame).fills.count) return;
  const ZeroFill fill = frame[decode_tables(frame).fills][blockIdx.x];
  if ((fill.offset | fill.row_bytes) % sizeof(uint4) == 0) {
    zero_rows<uint4>(frame.at<uint8_t>(fill.offset), fill);
  } else {
    zero_rows<uint16_t>(frame.at<uint8_t>(fill.offset), fill);
  }
}

}  // namespace

void launch_block_decoders(const Batch& batch, std::span<const DecodeTables* const> tables, uint32_t split,
                           CudaStream stream) {
  uint32_t groups[kBlockPaths] = {};
  uint32_t widest_ht_block = 0;
  uint32_t fills = 0;
  for (const DecodeTables* frame : tables) {
    for (int path = 0; path < kBlockPaths; ++path)
      groups[path] = std::max(groups[path], frame->groups[path].count);
    widest_ht_block = std::max(widest_ht_block, frame->widest_ht_block);
    fills = std::max(fills, frame->fills.count);
  }
  launch_classic_decoder(batch, groups[kClassicPath], split, stream);
  launch_ht_decoder(batch, groups[kGeneralHtPath], groups[kPlainHtPath], widest_ht_block, stream);
  launch(zero_uncoded, {fills, batch.count, kFillWarps * kWarpSize}, stream, batch);
}

}  // namespace j2kcuda
