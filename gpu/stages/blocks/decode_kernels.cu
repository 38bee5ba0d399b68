// The order in which the block decoders are launched, and the kernel that zeroes what was not coded.
#include <algorithm>

#include "stages/blocks/decode_kernels.cuh"
#include "stages/blocks/decoding.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kFillWarps = 4;

// A thread block to a rectangle.
__global__ void zero_uncoded(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const DecodeTables& tables = decode_tables(frame);
  if (blockIdx.x < tables.fills.count && !is_zeroed_by_classic_decoder(tables))
    zero_rectangle(frame, frame[tables.fills][blockIdx.x], threadIdx.x, blockDim.x);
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
    if (!is_zeroed_by_classic_decoder(*frame)) fills = std::max(fills, frame->fills.count);
  }
  launch_classic_decoder(batch, groups[kClassicPath], split, stream);
  launch_ht_decoder(batch, groups[kGeneralHtPath], groups[kPlainHtPath], widest_ht_block, stream);
  launch(zero_uncoded, {fills, batch.count, kFillWarps * kWarpSize}, stream, batch);
}

}  // namespace j2kcuda
