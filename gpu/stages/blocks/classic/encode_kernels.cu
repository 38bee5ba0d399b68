// Classic blocks are encoded in three kernels: one cuts them into bit-planes of row masks, one codes
// a block in each lane, and one finds how much error each pass removes.
#include "stages/blocks/classic/encode_passes.cuh"
#include "stages/blocks/encode_kernels.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kCodingWarps = 2;

J2K_DEVICE RowScratch scratch_of(Workspace frame, uint32_t block) {
  return {frame, frame[encode_tables(frame).groups][block / kWarpSize], block % kWarpSize};
}

// Of a block whose magnitudes have so many bits.
J2K_DEVICE int passes_before(const EncodeTables& tables, int round, int planes) {
  return round == 0 ? 0
                    : BlockEnding{static_cast<uint8_t>(tables.coded_plane), 0, false}.classic_passes(planes);
}

// A warp to a block, a lane to a column.
__global__ void __launch_bounds__(kBlockWarps* kWarpSize)
    slice_bit_planes(const __grid_constant__ Batch batch, int round) {
  const Workspace frame = batch.frames[blockIdx.y];
  if (!has_round(encode_tables(frame), round) || !has_block(frame, false)) return;
  const EncodeView view(frame, warp_in_row());
  const RowScratch scratch = scratch_of(frame, warp_in_row());
  const int lane = lane_index();
  uint32_t all = 0;
  for (int left = 0; left < view.block.width; left += 32) {
#pragma unroll 8
    for (int y = 0; y < view.block.height; ++y) all |= magnitude_of(view.at(left + lane, y));
  }
  const int planes = width_of(across_warp(all, [](uint32_t a, uint32_t b) { return a | b; }));
  const BlockEnding ending = view.ending_or(static_cast<int>(view.tables.report.lowest_plane));
  const int lowest = ending.lowest_plane();
  const int passes = ending.classic_passes(planes);
  if (lane == 0) view.whole() = {0, static_cast<uint8_t>(passes), static_cast<uint8_t>(planes)};
  if (passes == 0) return;

  // A unit is turned eight arrays at a time: the signs, and then the planes from the lowest.
  const bool is_begun = passes_before(view.tables, round, planes) > 0;
  const int slices = 1 + (is_begun ? static_cast<int>(view.tables.coded_plane) : planes) - lowest;
  int unit = 0;
  for (int top = 0; top < view.block.height; top += 4) {
    for (int left = 0; left < view.block.width; left += 32, ++unit) {
      uint32_t bits[4];
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        const int32_t value = view.at(left + lane, top + r);
        bits[r] = magnitude_of(value) >> lowest << 1 | (value < 0 ? 1 : 0);
      }
      if (!is_begun && lane < kLowestPlaneArray && lane != kNegativeArray) scratch.at(lane, unit) = {};
      for (int first = 0; first < slices; first += 8) {
        uint32_t word = 0;
#pragma unroll
        for (int r = 0; r < 4; ++r) word |= (bits[r] >> first & 0xFF) << (8 * r);
        word = transpose_bits(word);
        const int slice = first + lane % 8;
        if (slice < slices)
          scratch.at(slice == 0 ? kNegativeArray : kLowestPlaneArray + slice - 1, unit).row[lane / 8] = word;
      }
    }
  }
}

// Lanes meet after every unit. They code the same plane, so those with fewer start late.
template <bool kHasEndings>
__global__ void J2K_RESIDENT(kCodingWarps* kWarpSize, 10)
    encode_classic_blocks(const __grid_constant__ Batch batch, int round, uint32_t split) {
  __shared__ ClassicEncodeTables tables;
  __shared__ WarpState warps[kCodingWarps];
  const Workspace frame = batch.frames[blockIdx.x % batch.count];
  const Table<BlockGroup> groups = encode_tables(frame).groups;
  const uint32_t first_warp = blockIdx.x / batch.count * kCodingWarps;
  if (first_warp / split >= groups.count || !has_round(encode_tables(frame), round)) return;
  copy_to_shared(tables, kClassicEncodeTables);
  const uint32_t warp = first_warp + warp_in_block();
  if (warp / split >= groups.count) return;

  const BlockGroup group = frame[groups][warp / split];
  const uint32_t slot = warp % split * (kWarpSize / split) + lane_index();
  const bool has_work = static_cast<uint32_t>(lane_index()) < kWarpSize / split && slot < group.blocks;
  const EncodeView view(frame, group.first_block + (has_work ? slot : 0));
  const RowScratch scratch(frame, group, has_work ? slot : 0);
  ClassicEncodePasses passes(held_shared(tables), warps[warp_in_block()], scratch, view);
  const BlockEnding ending = kHasEndings ? *view.ending : BlockEnding{};
  const int left_out = (3 - ending.refinement_passes) % 3;  // Of the last plane's passes.
  const int count = has_work && view.whole().passes > 0 ? view.whole().passes + left_out : 0;
  const bool keeps_marks = view.tables.weighs_rates;
  const int done = kHasEndings || count == 0 ? 0 : passes_before(view.tables, round, view.whole().planes);
  const auto for_each_context = [&](auto visit) {
    uint32_t* saved =
        frame.at<uint32_t>(view.tables.contexts) + size_t{group.first_block} * kContextCount + slot;
#pragma unroll 1
    for (int context = 0; context < kContextCount; ++context)
      visit(passes.out.estimate(context), saved[context * kWarpSize]);
  };
  if (done > 0) {
    passes.out.resume(view.marks[done - 1]);
    for_each_context([](uint32_t& own, uint32_t saved) { own = saved; });
  }

  const int todo = count - done;
  for (int left = across_warp(todo, [](int a, int b) { return max(a, b); }); left > 0; --left) {
    const int units = left <= todo && left > left_out ? classic_units(view.block) : 0;
    int column = 0;
    int stripe = 0;
    for (int index = 0; any_lane(index < units); ++index) {
      if (index >= units) continue;
      const Unit unit =
          locate_unit(view.block.width, view.block.height, ending.causal, index, column, stripe);
      const Rows bits = scratch.at(kLowestPlaneArray + (left - 1) / 3, index);
      left % 3 == 1   ? passes.clean_up(unit, bits)
      : left % 3 == 2 ? passes.refine_magnitudes(unit, bits)
                      : passes.propagate_significance(unit, bits);
      column = unit.has_right ? column + 1 : 0;
      stripe += unit.has_right ? 0 : 1;
    }
    if (keeps_marks && left <= todo) view.marks[count - left] = passes.out.mark();
  }
  if (count == 0) return;
  if (!kHasEndings && view.tables.report.lowest_plane > 0)
    for_each_context([](uint32_t own, uint32_t& saved) { saved = own; });
  const int length = kHasEndings ? passes.out.finish_shortest() : passes.out.finish();
  view.whole().bytes = static_cast<uint16_t>(min(length, int{view.block.capacity}));
  if (length > view.block.capacity) view.tables.report.overflowed = 1;
}

// A warp to a block, a lane to a column.
__global__ void __launch_bounds__(kBlockWarps* kWarpSize)
    measure_classic_gains(const __grid_constant__ Batch batch, int round) {
  const Workspace frame = batch.frames[blockIdx.y];
  if (!has_round(encode_tables(frame), round) || !has_block(frame, false) ||
      !encode_tables(frame).weighs_rates)
    return;
  const EncodeView view(frame, warp_in_row());
  const RowScratch scratch = scratch_of(frame, warp_in_row());
  const BlockRecord whole = view.whole();
  for (int cleanup = 0; cleanup < whole.passes; cleanup += 3) {
    const int plane = whole.planes - 1 - cleanup / 3;
    float gains[3] = {};
    int unit = 0;
    for (int top = 0; top < view.block.height; top += 4) {
      for (int left = 0; left < view.block.width; left += 32, ++unit) {
        const Rows propagated = scratch.at(kPropagatedArray, unit);
#pragma unroll
        for (int r = 0; r < 4; ++r) {
          const uint32_t magnitude = magnitude_of(view.at(left + lane_index(), top + r));
          const float gain = plane_gain(magnitude, plane);
          const int kind = magnitude >> plane > 1                         ? kRefinementPass
                           : (propagated.row[r] >> lane_index() & 1) != 0 ? kSignificancePass
                                                                          : kCleanupPass;
#pragma unroll
          for (int k = 0; k < 3; ++k) gains[k] += k == kind ? gain : 0;
        }
      }
    }
#pragma unroll
    for (int k = 0; k < 3; ++k) {
      const float gain = warp_sum(gains[k]);
      if (lane_index() == 0 && cleanup - 2 + k >= 0) view.points[cleanup - 2 + k].gain = gain;
    }
  }
}

template <bool kHasEndings>
void launch_coding(const Batch& batch, uint32_t blocks, int round, uint32_t split, CudaStream stream) {
  launch(slice_bit_planes, warps_per_frame(blocks, batch, kBlockWarps), stream, batch, round);
  const LaunchShape shape =
      warps_per_frame((blocks + kWarpSize - 1) / kWarpSize * split, batch, kCodingWarps);
  launch(encode_classic_blocks<kHasEndings>, {shape.blocks_x * batch.count, 1, shape.threads}, stream, batch,
         round, split);
}

}  // namespace

void launch_classic_encoder(const Batch& batch, uint32_t blocks, int round, uint32_t split,
                            CudaStream stream) {
  launch_coding<false>(batch, blocks, round, split, stream);
}

void launch_classic_measurement(const Batch& batch, uint32_t blocks, int round, CudaStream stream) {
  launch(measure_classic_gains, warps_per_frame(blocks, batch, kBlockWarps), stream, batch, round);
}

void launch_classic_recoder(const Batch& batch, uint32_t blocks, uint32_t split, CudaStream stream) {
  launch_coding<true>(batch, blocks, 0, split, stream);
}

}  // namespace j2kcuda
