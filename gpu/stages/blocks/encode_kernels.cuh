// What the block encoders' kernel files share.
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/encoding.h"
#include "stages/blocks/rate.h"

namespace j2kcuda {

constexpr uint32_t kBlockWarps = 4;

// For kernels with a warp to a block: whether this warp has one, of that coder.
J2K_DEVICE bool has_block(Workspace frame, bool high_throughput) {
  return encode_tables(frame).high_throughput == high_throughput &&
         warp_in_row() < encode_tables(frame).blocks.count;
}

// Each count of blocks is the most that any frame of the batch has for that step.
void launch_classic_encoder(const Batch& batch, uint32_t blocks, int round, uint32_t split,
                            CudaStream stream);
void launch_classic_measurement(const Batch& batch, uint32_t blocks, int round, CudaStream stream);
void launch_ht_measurement(const Batch& batch, uint32_t blocks, CudaStream stream);
void launch_whole_ht_encoder(const Batch& batch, uint32_t blocks, CudaStream stream);
void launch_weighed_ht_encoder(const Batch& batch, uint32_t blocks, int round, CudaStream stream);

// For frames whose blocks have endings.
void launch_classic_recoder(const Batch& batch, uint32_t blocks, uint32_t split, CudaStream stream);
void launch_ht_recoder(const Batch& batch, uint32_t blocks, CudaStream stream);
void launch_ht_refiner(const Batch& batch, uint32_t blocks, CudaStream stream);

}  // namespace j2kcuda
