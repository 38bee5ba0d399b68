// What the block decoders' kernel files share.
#pragma once

#include "runtime/simt.cuh"
#include "stages/blocks/block_view.h"

namespace j2kcuda {

J2K_DEVICE void report_status(Workspace frame, uint32_t block, BlockStatus status) {
  frame[decode_tables(frame).statuses][block] = status;
  if (status.fault != BlockFault::kNone) *decode_tables(frame).fault_flag = 1;
}

// Each count of groups is the most that any frame of the batch has.
void launch_classic_decoder(const Batch& batch, uint32_t groups, uint32_t split, CudaStream stream);
void launch_ht_decoder(const Batch& batch, uint32_t general_groups, uint32_t plain_groups,
                       uint32_t widest_block, CudaStream stream);

}  // namespace j2kcuda
