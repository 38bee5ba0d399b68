// HT blocks on the GPU. One kernel does what is serial, a block to a lane: the quads' codes and the
// refinement passes. A second reads the magnitudes, a row of quads at a time.
#include "stages/blocks/decode_kernels.cuh"
#include "stages/blocks/ht/quads.cuh"
#include "stages/blocks/ht/refinement.cuh"
#include "stages/blocks/ht/samples.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kQuadWarps = 2;
constexpr uint32_t kSampleWarps = 4;

__device__ const HtTables kHtTables = make_ht_tables();

// The MEL and VLC bytes that end the cleanup segment; 0 if their count is impossible.
J2K_DEVICE uint32_t suffix_length(const BlockView& block) {
  const uint32_t length = block.segment_lengths[0];
  const uint32_t suffix =
      length < 2 ? 0 : uint32_t{block.data[length - 1]} << 4 | (block.data[length - 2] & 15U);
  return suffix < 2 || suffix > length || suffix > kMaxSuffixBytes ? 0 : suffix;
}

// Thread blocks take the frames in turn, so every frame's slowest groups start first. A block takes as long
// on either path, so one launch has both.
__global__ void __launch_bounds__(kQuadWarps* kWarpSize)
    read_ht_quads(const __grid_constant__ Batch batch, uint32_t row_words) {
  __shared__ HtTables tables;
  const Workspace frame = batch.frames[blockIdx.x % batch.count];
  const Table<BlockGroup> general = decode_tables(frame).groups[kGeneralHtPath];
  const Table<BlockGroup> plain = decode_tables(frame).groups[kPlainHtPath];
  const uint32_t first_warp = blockIdx.x / batch.count * kQuadWarps;
  if (first_warp >= general.count + plain.count) return;
  copy_to_shared(tables, kHtTables);
  const uint32_t warp = first_warp + warp_in_block();
  if (warp >= general.count + plain.count) return;
  const BlockGroup group = warp < general.count ? frame[general][warp] : frame[plain][warp - general.count];
  if (lane_index() >= group.blocks) return;

  const BlockView block(frame, group.first_block + lane_index());
  const uint32_t suffix = suffix_length(block);
  if (suffix == 0) return;
  const uint8_t* end = block.data + block.segment_lengths[0];
  const HtScratch scratch(frame, group, lane_index(), block.task);
  uint32_t* row = dynamic_shared_memory() + warp_in_block() * row_words * kWarpSize + lane_index();
  QuadReader(tables, end - suffix, suffix).read_block(block.task, row, scratch);
  if (block.task.passes > 1) Refinement(block.task, scratch).decode(end, block.segment_lengths[1]);
}

// The warp unstuffs the streams of its teams' blocks one after another, and each team gets its own.
J2K_DEVICE MagnitudeStream open_magnitudes(Workspace frame, const BlockView& block, uint32_t bytes,
                                           int team_size, UnstuffingRoom& room) {
  const DecodeTables& tables = decode_tables(frame);
  const auto words_of = [&](uint32_t data, uint32_t segments) {
    return frame.at<uint32_t>(tables.unstuffed) + magnitudes_start(data, segments);
  };
  MagnitudeStream stream{words_of(block.task.data, block.task.segments), 0};
  for (int leader = 0; leader < kWarpSize; leader += team_size) {
    const uint32_t data = from_lane(block.task.data, leader);
    const uint32_t length =
        unstuff_magnitudes(frame.at<uint8_t>(tables.coded_bytes) + data, from_lane(bytes, leader),
                           words_of(data, from_lane(block.task.segments, leader)), room);
    if (lane_index() >= leader) stream.length = length;
  }
  sync_warp();
  return stream;
}

// Each group has `warps_per_group` warps, of which it uses as many as its teams have lanes. A team
// with no block of its own repeats the group's last, and so writes the same values as its owner.
template <BlockPath kPath>
__global__ void J2K_RESIDENT(kSampleWarps* kWarpSize, kPath == kPlainHtPath ? 8 : 4)
    read_ht_samples(const __grid_constant__ Batch batch, uint32_t warps_per_group) {
  __shared__ UnstuffingRoom rooms[kSampleWarps];
  const Workspace frame = batch.frames[blockIdx.y];
  const Table<BlockGroup> groups = decode_tables(frame).groups[kPath];
  if (warp_in_row() / warps_per_group >= groups.count) return;
  const BlockGroup group = frame[groups][warp_in_row() / warps_per_group];
  const uint32_t first_slot = warp_in_row() % warps_per_group * (kWarpSize / group.row_lanes);
  if (first_slot >= group.blocks) return;
  const uint32_t slot = min(first_slot + lane_index() / group.row_lanes, group.blocks - 1U);

  const BlockView block(frame, group.first_block + slot);
  const uint32_t suffix = suffix_length(block);
  const HtScratch scratch(frame, group, slot, block.task);
  const MagnitudeStream stream =
      open_magnitudes(frame, block, suffix != 0 ? block.segment_lengths[0] - suffix : 0, group.row_lanes,
                      rooms[warp_in_block()]);
  SampleReader reader(block, scratch, stream, group.row_lanes, suffix != 0 ? block.task.height : 0);
  if constexpr (kPath == kPlainHtPath) {
    reader.decode_plain();
  } else {
    __shared__ ExponentRows exponents[kSampleWarps];
    any_lane(block.task.first_plane + block.task.exponent_limit >= 31)
        ? reader.decode_general<uint64_t>(exponents[warp_in_block()])
        : reader.decode_general<uint32_t>(exponents[warp_in_block()]);
  }
  const BlockFault fault = reader.finish(suffix != 0 ? BlockFault::kNone : BlockFault::kSuffixLength);
  if (lane_index() % group.row_lanes == 0) {
    report_status(frame, group.first_block + slot,
                  {fault, fault == BlockFault::kNone ? block.task.passes : uint8_t{0}});
  }
}

template <BlockPath kPath>
void launch_samples(const Batch& batch, uint32_t groups, uint32_t widest_block, CudaStream stream) {
  const uint32_t warps_per_group = ht_row_lanes(widest_block);
  launch(read_ht_samples<kPath>, warps_per_frame(groups * warps_per_group, batch, kSampleWarps), stream,
         batch, warps_per_group);
}

}  // namespace

void launch_ht_decoder(const Batch& batch, uint32_t general_groups, uint32_t plain_groups,
                       uint32_t widest_block, CudaStream stream) {
  const LaunchShape shape = warps_per_frame(general_groups + plain_groups, batch, kQuadWarps);
  const uint32_t words = ht_row_words(widest_block);
  launch(read_ht_quads, {shape.blocks_x * batch.count, 1, shape.threads, shape.threads * words * 4}, stream,
         batch, words);
  launch_samples<kGeneralHtPath>(batch, general_groups, widest_block, stream);
  launch_samples<kPlainHtPath>(batch, plain_groups, widest_block, stream);
}

}  // namespace j2kcuda
