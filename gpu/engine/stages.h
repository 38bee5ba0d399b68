// The stages of decoding, in order.
#pragma once

#include <span>

#include "runtime/device.h"
#include "runtime/frame_tables.h"

namespace j2kcuda {

void run_stages_on_host(Workspace frame);

// `tables` are host copies of the frames' tables; `split` is as for launch_block_decoders.
void launch_stages(const Batch& batch, std::span<const FrameTables* const> tables, uint32_t split,
                   CudaStream stream);

}  // namespace j2kcuda
