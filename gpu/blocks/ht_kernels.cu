// HT blocks on the GPU, a block to a lane. Blocks of one shape have the same quads in the same
// order, so a warp's lanes stay in step without talking to each other.
#include "blocks/ht_cleanup.cuh"
#include "blocks/kernels.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kHtWarps = 4;
// Above this width the rows of exponents of four warps do not fit in shared memory.
constexpr uint32_t kWidestForAllWarps = 256;

__device__ const HtTables kHtTables = make_ht_tables();

J2K_DEVICE BlockFault decode_block(const BlockView& block, const HtTables& tables, uint32_t* exponents,
                                   RefinementUnit* units) {
  const BlockTask& task = block.task;
  const uint32_t length = block.segment_lengths[0];
  if (length < 2) return BlockFault::kSuffixLength;
  const uint32_t suffix_length = uint32_t{block.data[length - 1]} << 4 | (block.data[length - 2] & 15U);
  if (suffix_length < 2 || suffix_length > length || suffix_length > kMaxSuffixBytes) {
    return BlockFault::kSuffixLength;
  }
  const uint32_t magnitude_bytes = length - suffix_length;
  const auto open_quads = [&] {
    return QuadReader(tables, block.data + magnitude_bytes, suffix_length, task.width, exponents);
  };

  const Refinement refinement(task, units);
  if (task.passes > 1) {
    refinement.survey(open_quads());
    refinement.decode(block.data + length, block.segment_lengths[1]);
  }
  Cleanup cleanup(block, open_quads(), magnitude_bytes);
  if (is_plain_ht(task, block.band)) return cleanup.decode_plain();
  return task.first_plane + task.exponent_limit < 31 ? cleanup.decode_general<uint32_t>(refinement)
                                                     : cleanup.decode_general<uint64_t>(refinement);
}

// Thread blocks take the frames in turn, so every frame's slowest groups start first.
__global__ void __launch_bounds__(kHtWarps* kWarpSize, 4)
    decode_ht_blocks(const __grid_constant__ Batch batch, uint32_t exponent_words) {
  __shared__ HtTables tables;
  const Workspace frame = batch.frames[blockIdx.x % batch.count];
  const Table<BlockGroup> groups = frame.tables().ht_groups;
  const uint32_t first_warp = blockIdx.x / batch.count * (blockDim.x / kWarpSize);
  if (first_warp >= groups.count) return;
  copy_to_shared(tables, kHtTables);
  if (first_warp + warp_in_block() >= groups.count) return;
  const BlockGroup group = frame[groups][first_warp + warp_in_block()];
  if (lane_index() >= group.blocks) return;

  const uint32_t index = group.first_block + lane_index();
  const BlockView block(frame, index);
  uint32_t* exponents = dynamic_shared_memory() + warp_in_block() * exponent_words * kWarpSize + lane_index();
  const BlockFault fault =
      decode_block(block, tables, exponents, frame.at<RefinementUnit>(group.scratch) + lane_index());
  for (int y = 0; fault != BlockFault::kNone && y < block.task.height; ++y) {
    for (int x = 0; x < block.task.width; ++x) block.store(x, y, 0);
  }
  report_status(frame, index, {fault, fault == BlockFault::kNone ? block.task.passes : uint8_t{0}});
}

}  // namespace

void launch_ht_decoder(const Batch& batch, uint32_t groups, uint32_t widest_block, CudaStream stream) {
  const LaunchShape shape = warps_per_frame(groups, batch, widest_block <= kWidestForAllWarps ? kHtWarps : 1);
  const uint32_t words = ht_exponent_words(widest_block);
  launch(decode_ht_blocks, {shape.blocks_x * batch.count, 1, shape.threads, shape.threads * words * 4}, stream,
         batch, words);
}

}  // namespace j2kcuda
