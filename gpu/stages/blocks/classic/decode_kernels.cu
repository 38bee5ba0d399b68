// Classic blocks on the GPU. One kernel decodes a block in each lane and leaves its bit-planes as
// masks; a second, parallel over samples, turns those into coefficients.
#include "stages/blocks/classic/decode_passes.cuh"
#include "stages/blocks/classic/expansion.cuh"
#include "stages/blocks/decode_kernels.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kDecodeWarps = 4;
constexpr uint32_t kDecodeBlocksPerMultiprocessor = 7;
constexpr uint32_t kExpandWarps = 4;

__device__ const ClassicDecodeTables kClassicDecodeTables = make_classic_decode_tables();

// All lanes of the warp call this together and meet after every unit, so that they run the same
// code and touch neighbouring memory. A lane with nothing to do passes `active` false.
J2K_DEVICE void run_pass(ClassicPasses& passes, const BlockTask& task, int pass, bool active,
                         int group_units) {
  const int units = active ? classic_units(task) : 0;
  const int plane_array = kFirstPlaneArray + decoded_planes(pass + 1) - 1;
  const PassKind kind = pass_kind(pass);
  const bool raw = pass_is_raw(task.style, pass);
  int column = 0;
  int stripe = 0;
  for (int index = 0; index < group_units; ++index) {
    if (index < units) {
      const Unit unit =
          locate_unit(task.width, task.height, (task.style & kVerticallyCausal) != 0, index, column, stripe);
      if (kind == kCleanupPass) {
        passes.clean_up(unit, plane_array);
      } else if (kind == kSignificancePass) {
        raw ? passes.propagate_significance<true>(unit, plane_array)
            : passes.propagate_significance<false>(unit, plane_array);
      } else {
        raw ? passes.refine_magnitudes<true>(unit, plane_array)
            : passes.refine_magnitudes<false>(unit, plane_array);
      }
      column = unit.has_right ? column + 1 : 0;
      stripe += unit.has_right ? 0 : 1;
    }
    sync_warp();
  }
}

// Thread blocks take the frames in turn, so every frame's longest groups start first.
__global__ void J2K_RESIDENT(kDecodeWarps* kWarpSize, kDecodeBlocksPerMultiprocessor)
    decode_classic_blocks(const __grid_constant__ Batch batch, uint32_t split) {
  __shared__ ClassicDecodeTables tables;
  __shared__ uint32_t words[kDecodeWarps][kLaneWordCount * kWarpSize];
  const Workspace frame = batch.frames[blockIdx.x % batch.count];
  const Table<BlockGroup> groups = decode_tables(frame).groups[kClassicPath];
  const uint32_t first_warp = blockIdx.x / batch.count * kDecodeWarps;
  if (first_warp / split >= groups.count) return;
  copy_to_shared(tables, kClassicDecodeTables);
  const uint32_t warp = first_warp + warp_in_block();
  if (warp / split >= groups.count) return;

  const BlockGroup group = frame[groups][warp / split];
  const uint32_t lanes = kWarpSize / split;
  const uint32_t slot = warp % split * lanes + lane_index();
  const bool has_block = static_cast<uint32_t>(lane_index()) < lanes && slot < group.blocks;
  const uint32_t block_index = group.first_block + (has_block ? slot : 0);
  const BlockView block(frame, block_index);
  const BlockTask& task = block.task;
  const ColumnScratch scratch(frame, group, has_block ? slot : 0);
  auto* room =
      frame.at<uint32_t>(decode_tables(frame).unstuffed + 4 * magnitudes_start(task.data, task.segments));
  ClassicPasses passes(held_shared(tables), LaneWords(&words[warp_in_block()][lane_index()]), scratch,
                       block.band.orientation, held_in_registers(room));

  BlockStatus status{BlockFault::kNone, has_block ? task.passes : uint8_t{0}};
  for (int unit = 0; has_block && unit < classic_units(task); ++unit) {
    for (int array = 0; array <= kFirstPlaneArray; ++array) scratch.at(array, unit) = {};
  }
  const uint8_t* data = block.data;
  const uint32_t* length = block.segment_lengths;
  for (int pass = 0; any_lane(pass < status.passes); ++pass) {
    const bool active = pass < status.passes;
    if (active && pass_starts_segment(task.style, pass)) {
      passes.in.start(data, *length, pass_is_raw(task.style, pass));
      data += *length++;
    }
    if (pass == 0 || (task.style & kResetContexts) != 0) passes.in.reset_contexts();
    run_pass(passes, task, pass, active, group.units);
    if (active && pass_kind(pass) == kCleanupPass && (task.style & kSegmentationSymbols) != 0 &&
        passes.in.uniform_bits<4>() != kSegmentationSymbol &&
        !symbol_may_be_cut(task, pass, passes.in.padding_in_use())) {
      status = {BlockFault::kWrongSymbol, static_cast<uint8_t>(pass < 2 ? 0 : pass - 2)};
    }
  }
  if (has_block) report_status(frame, block_index, status);
}

__global__ void J2K_RESIDENT(kExpandWarps* kWarpSize, 8)
    expand_bit_planes(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const Table<BlockGroup> groups = decode_tables(frame).groups[kClassicPath];
  if (warp_in_row() / kWarpSize >= groups.count) return;
  const BlockGroup group = frame[groups][warp_in_row() / kWarpSize];
  const uint32_t slot = warp_in_row() % kWarpSize;
  if (slot >= group.blocks) return;
  const BlockView block(frame, group.first_block + slot);
  const ColumnScratch scratch(frame, group, slot);
  const DecodedPlanes planes(block.task, scratch,
                             frame[decode_tables(frame).statuses][group.first_block + slot].passes);
  if (fits_halves(block)) {
    expand_to_halves(block, planes);
  } else if (block.task.first_plane >= 31) {
    expand_samples<uint64_t>(block, planes);
  } else {
    expand_samples<uint32_t>(block, planes);
  }
}

}  // namespace

void launch_classic_decoder(const Batch& batch, uint32_t groups, uint32_t split, CudaStream stream) {
  const LaunchShape decode = warps_per_frame(groups * split, batch, kDecodeWarps);
  launch(decode_classic_blocks, {decode.blocks_x * batch.count, 1, decode.threads}, stream, batch, split);
  launch(expand_bit_planes, warps_per_frame(groups * kWarpSize, batch, kExpandWarps), stream, batch);
}

}  // namespace j2kcuda
