// The order of the encoder's block stage, and its kernels around the two coders: the survey, the rate
// decision, and the gathering of the chosen bytes.
#include <algorithm>

#include "stages/blocks/encode_kernels.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kSurveyWarps = 16;
constexpr uint32_t kFrameThreads = 512;

struct ThreadBlock {
  static J2K_DEVICE uint32_t index() { return threadIdx.x; }
  static J2K_DEVICE uint32_t size() { return kFrameThreads; }
  static J2K_DEVICE void sync() { sync_block(); }
  static J2K_DEVICE uint32_t add(uint32_t& sum, uint32_t value) { return atomic_add(sum, value); }
  static J2K_DEVICE void mark(uint32_t& flag) { atomic_or(flag, 1); }
};

__global__ void __launch_bounds__(kSurveyWarps* kWarpSize)
    survey_blocks(const __grid_constant__ Batch batch) {
  __shared__ uint32_t counts_of_warp[kSurveyWarps][kSurveyedWidths];
  __shared__ uint32_t sizes[kCappedComponents][kSurveyedWidths];
  const Workspace frame = batch.frames[blockIdx.y];
  EncodeTables& tables = encode_tables(frame);
  if (!tables.budgets.may_skip_planes) return;
  const int lane = lane_index();
  auto& counts = counts_of_warp[warp_in_block()];
  const bool has_component = warp_in_block() < kCappedComponents;
  counts[lane] = 0;
  if (has_component) sizes[warp_in_block()][lane] = 0;
  sync_block();
  if (warp_in_row() < tables.blocks.count) {
    const EncodeView view(frame, warp_in_row());
    for (int y = 0; y < view.block.height; y += kSurveyStep) {
      for (int x = lane; x < view.block.width; x += kWarpSize) {
        const int width = width_of(magnitude_of(view.at(x, y)));
        // Plane 0 is the last resort, and needs no estimate.
        if (width > 1) atomic_add(counts[width], min(kSurveyStep, view.block.height - y));
      }
    }
    sync_warp();
    const uint32_t size = estimate_size(counts, view.block.width * view.block.height, lane);
    if (size != 0) atomic_add(sizes[view.block.component][lane], size);
  }
  sync_block();
  if (has_component && sizes[warp_in_block()][lane] != 0)
    atomic_add(tables.surveyed_sizes[warp_in_block()][lane], sizes[warp_in_block()][lane]);
}

// A thread to a block.
__global__ void build_hulls(const __grid_constant__ Batch batch, int round) {
  const Workspace frame = batch.frames[blockIdx.y];
  const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  const EncodeTables& tables = encode_tables(frame);
  if (tables.weighs_rates && has_round(tables, round) && index < tables.blocks.count)
    build_hull(EncodeView(frame, index), index);
}

__global__ void __launch_bounds__(kFrameThreads)
    choose_planes(const __grid_constant__ Batch batch, int round) {
  __shared__ RateRoom room;
  const Workspace frame = batch.frames[blockIdx.y];
  const EncodeTables& tables = encode_tables(frame);
  if (tables.budgets.may_skip_planes && (round == 0 || !tables.high_throughput))
    RateDecision<ThreadBlock>(frame, {}, room, round).choose_planes();
}

__global__ void __launch_bounds__(kFrameThreads)
    decide_rates(const __grid_constant__ Batch batch, int round) {
  __shared__ RateRoom room;
  const Workspace frame = batch.frames[blockIdx.y];
  const EncodeTables& tables = encode_tables(frame);
  if (tables.weighs_rates && (round == kLastHtRound || tables.budgets.may_estimate))
    RateDecision<ThreadBlock>(frame, {}, room, round).run();
}

// Each thread sums a run of blocks, and the runs' sums are then added up across the thread block.
__global__ void __launch_bounds__(kFrameThreads) place_bodies(const __grid_constant__ Batch batch) {
  __shared__ uint32_t warp_totals[kFrameThreads / kWarpSize];
  const Workspace frame = batch.frames[blockIdx.y];
  EncodeTables& tables = encode_tables(frame);
  const uint32_t run = (tables.blocks.count + kFrameThreads - 1) / kFrameThreads;
  const uint32_t end = min((threadIdx.x + 1) * run, tables.blocks.count);
  const BlockRecord* wholes = frame.at<BlockRecord>(tables.records) + tables.layers - 1;
  uint32_t own = 0;
  for (uint32_t i = threadIdx.x * run; i < end; ++i) own += wholes[size_t{i} * tables.layers].bytes;
  uint32_t offset = inclusive_sum(own);
  if (lane_index() == kWarpSize - 1) warp_totals[warp_in_block()] = offset;
  sync_block();
  offset -= own;
  for (uint32_t warp = 0; warp < warp_in_block(); ++warp) offset += warp_totals[warp];
  for (uint32_t i = threadIdx.x * run; i < end; ++i) {
    frame.at<uint32_t>(tables.offsets)[i] = offset;
    offset += wholes[size_t{i} * tables.layers].bytes;
  }
  if (threadIdx.x == kFrameThreads - 1) send_report(tables, offset);
}

// A warp to a block. The bytes up to the destination's first whole word, and after its last, go one by one.
__global__ void __launch_bounds__(kBlockWarps* kWarpSize) gather_bodies(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const EncodeTables& tables = encode_tables(frame);
  if (warp_in_row() >= tables.blocks.count) return;
  const EncodeView view(frame, warp_in_row());
  const uint64_t start = tables.bodies + frame.at<uint32_t>(tables.offsets)[warp_in_row()];
  auto* const to = frame.at<uint8_t>(start);
  const int length = view.whole().bytes;
  const int head = min(static_cast<int>((0 - start) % 4), length);
  const int words = (length - head) / 4;
  const auto* from = reinterpret_cast<const uint32_t*>(view.slot);
  for (int i = lane_index(); i < words; i += kWarpSize)
    reinterpret_cast<uint32_t*>(to + head)[i] = funnel_right(from[i], from[i + 1], 8 * head);
  const int single = lane_index() < head ? lane_index() : lane_index() + 4 * words;
  if (single < length) to[single] = view.slot[single];
}

}  // namespace

void launch_block_encoders(const Batch& batch, std::span<const EncodeTables* const> tables, uint32_t split,
                           CudaStream stream) {
  const auto most_blocks = [&](auto applies) {
    uint32_t most = 0;
    for (const EncodeTables* frame : tables) most = std::max(most, applies(*frame) ? frame->blocks.count : 0);
    return most;
  };
  const auto of_coder = [&](bool ht, bool only_weighed) {
    return most_blocks([&](const EncodeTables& frame) {
      return frame.high_throughput == ht && (frame.weighs_rates || !only_weighed);
    });
  };
  if (tables.front()->endings != 0) {
    launch_classic_recoder(batch, of_coder(false, false), split, stream);
    launch_ht_recoder(batch, of_coder(true, false), stream);
    launch_ht_refiner(batch, most_blocks([](const EncodeTables& frame) {
                        return frame.high_throughput && frame.has_refinement;
                      }),
                      stream);
  } else {
    const uint32_t surveyed =
        most_blocks([](const EncodeTables& frame) { return frame.budgets.may_skip_planes; });
    const uint32_t weighed = std::max(of_coder(false, true), of_coder(true, true));
    launch(survey_blocks, warps_per_frame(surveyed, batch, kSurveyWarps), stream, batch);
    const auto for_frames = [&](uint32_t blocks) {
      return LaunchShape{blocks > 0 ? 1U : 0U, batch.count, kFrameThreads};
    };
    const uint32_t resumable = most_blocks(
        [](const EncodeTables& frame) { return frame.budgets.may_skip_planes && !frame.high_throughput; });
    for (int round = 0; round < kClassicRounds; ++round) {
      launch(choose_planes, for_frames(round == 0 ? surveyed : resumable), stream, batch, round);
      launch_classic_encoder(batch, round == 0 ? of_coder(false, false) : resumable, round, split, stream);
      launch_classic_measurement(batch, round == 0 ? of_coder(false, true) : resumable, round, stream);
      if (round == 0) launch_ht_measurement(batch, of_coder(true, true), stream);
      const uint32_t hulls = round == 0 ? weighed : resumable;
      launch(build_hulls, warps_per_frame((hulls + kWarpSize - 1) / kWarpSize, batch, kBlockWarps), stream,
             batch, round);
    }
    const uint32_t estimated =
        most_blocks([](const EncodeTables& frame) { return frame.budgets.may_estimate; });
    for (int round = 0; round <= kLastHtRound; ++round) {
      launch(decide_rates, for_frames(round < kLastHtRound ? estimated : weighed), stream, batch, round);
      launch_weighed_ht_encoder(batch, round < kLastHtRound ? estimated : of_coder(true, true), round,
                                stream);
    }
    launch_whole_ht_encoder(batch, most_blocks([](const EncodeTables& frame) {
                              return frame.high_throughput && !frame.weighs_rates;
                            }),
                            stream);
  }
  launch(place_bodies, {1, batch.count, kFrameThreads}, stream, batch);
  launch(gather_bodies,
         warps_per_frame(std::max(of_coder(false, false), of_coder(true, false)), batch, kBlockWarps), stream,
         batch);
}

}  // namespace j2kcuda
