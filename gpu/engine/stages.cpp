#include "engine/stages.h"

#include "blocks/blocks.h"
#include "image/conversion.h"
#include "transform/transform.h"

namespace j2kcuda {

void run_stages_on_host(Workspace frame) {
  decode_blocks_on_host(frame);
  synthesize_on_host(frame);
  convert_on_host(frame);
}

void launch_stages(const Batch& batch, std::span<const FrameTables* const> tables, uint32_t split,
                   CudaStream stream) {
  launch_block_decoders(batch, tables, split, stream);
  launch_synthesis(batch, tables, stream);
  launch_conversion(batch, tables, stream);
}

}  // namespace j2kcuda
