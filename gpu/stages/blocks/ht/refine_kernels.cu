// Writes the SigProp and MagRef passes (T.814 7.4 and 7.5) behind a block's cleanup pass, a block to a warp
// and a group of 4x4 samples to a lane. A decoder must go through SigProp in order; an encoder knows
// beforehand which samples it finds, so each group needs only its neighbours' masks.
#include "stages/blocks/encode_kernels.cuh"
#include "stages/blocks/ht/writers.cuh"

namespace j2kcuda {
namespace {

constexpr int kMostGroups = 4096 / 16;

// Each mask has a group's samples in scan order: bit 4 * column + row.
struct alignas(8) GroupMasks {
  uint16_t significant;  // After the cleanup pass.
  uint16_t found;        // By SigProp.
  uint16_t negative;
  uint16_t odd;  // The bit in the plane that is refined.
};

struct RefiningRoom {
  GroupMasks groups[kMostGroups];
  BitRoom<32 + 12> significance;
  BitRoom<16 + 12> magnitudes;
};

J2K_DEVICE GroupMasks read_group(const EncodeView& view, int plane, int x, int y) {
  const bool is_regular =
      view.block.samples % sizeof(uint4) == 0 && x + 4 <= view.block.width && y + 4 <= view.block.height;
  uint32_t values[4][4];
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    const auto at = [&](int c) { return static_cast<uint32_t>(view.at(x + c, y + r)); };
    const uint4 row =
        is_regular ? *reinterpret_cast<const uint4*>(view.samples + size_t{view.block.pitch} * (y + r) + x)
                   : uint4{at(0), at(1), at(2), at(3)};
    values[0][r] = row.x;
    values[1][r] = row.y;
    values[2][r] = row.z;
    values[3][r] = row.w;
  }
  uint32_t significant = 0;
  uint32_t negative = 0;
  uint32_t odd = 0;
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const uint32_t value = values[i / 4][i % 4];
    const uint32_t magnitude = magnitude_of(static_cast<int32_t>(value)) >> plane;
    significant |= magnitude > 1 ? 1U << i : 0;
    negative |= value >> 31 << i;
    odd |= (magnitude & 1) << i;
  }
  return {static_cast<uint16_t>(significant), static_cast<uint16_t>(odd & ~significant),
          static_cast<uint16_t>(negative), static_cast<uint16_t>(odd)};
}

// The samples of a mask with those above and below them in the same group.
J2K_DEVICE uint32_t spread_in_columns(uint32_t mask) {
  return mask | (mask & 0x7777) << 1 | (mask & 0xEEEE) >> 1;
}

class GroupGrid {
 public:
  J2K_DEVICE GroupGrid(const EncodeBlock& block, bool causal, const GroupMasks* groups)
      : columns((block.width + 3) / 4),
        rows((block.height + 3) / 4),
        block_(block),
        causal_(causal),
        groups_(groups) {}

  // The samples that SigProp codes: those beside one that is significant when the scan reaches them.
  J2K_DEVICE uint32_t members(int column, int row) const {
    const GroupMasks own = at(column, row);
    const uint32_t middle = beside_settled(column, row);
    const uint32_t from_left = middle | spread_in_columns(own.found);
    const uint32_t from_left_group =
        beside_settled(column - 1, row) | spread_in_columns(at(column - 1, row).found);
    const uint32_t reached = middle | middle >> 4 | from_left << 4 | from_left_group >> 12 |
                             beside_settled(column + 1, row) << 12 | (own.found & 0x7777) << 1;
    const uint32_t inside = ((1U << min(block_.height - 4 * row, 4)) - 1) * 0x1111 &
                            ((1U << 4 * min(block_.width - 4 * column, 4)) - 1);
    return reached & inside & ~uint32_t{own.significant};
  }

  const int columns;
  const int rows;

 private:
  J2K_DEVICE GroupMasks at(int column, int row) const {
    return column >= 0 && column < columns && row >= 0 && row < rows ? groups_[row * columns + column]
                                                                     : GroupMasks{};
  }

  // A group's samples that are at, above or below one that is significant before their stripe begins.
  J2K_DEVICE uint32_t beside_settled(int column, int row) const {
    const GroupMasks above = at(column, row - 1);
    const uint32_t below = causal_ ? 0 : at(column, row + 1).significant;
    return spread_in_columns(at(column, row).significant) |
           ((above.significant | above.found) & 0x8888) >> 3 | (below & 0x1111) << 3;
  }

  const EncodeBlock& block_;
  const bool causal_;
  const GroupMasks* groups_;
};

// Appends the bits of `values` that the mask picks, from the lowest.
J2K_DEVICE void append_picked(Bits& bits, uint32_t values, uint32_t mask) {
  for (; mask != 0; mask &= mask - 1) bits.append((values & mask & (0 - mask)) != 0 ? 1 : 0, 1);
}

__global__ void __launch_bounds__(kBlockWarps* kWarpSize)
    refine_ht_blocks(const __grid_constant__ Batch batch) {
  __shared__ RefiningRoom rooms[kBlockWarps];
  const Workspace frame = batch.frames[blockIdx.y];
  if (!has_block(frame, true)) return;
  const EncodeView view(frame, warp_in_row());
  const BlockEnding ending = *view.ending;
  const BlockRecord cleanup = view.whole();
  if (cleanup.passes == 0 || ending.refinement_passes == 0) return;
  RefiningRoom& room = rooms[warp_in_block()];
  const GroupGrid grid(view.block, ending.causal, room.groups);
  const int groups = grid.columns * grid.rows;
  for (int g = lane_index(); g < groups; g += kWarpSize)
    room.groups[g] = read_group(view, ending.lowest_plane(), g % grid.columns * 4, g / grid.columns * 4);
  room.significance.clear();
  room.magnitudes.clear();
  sync_warp();

  uint8_t* const start = view.slot + cleanup.bytes;
  uint8_t* const slot_end = view.slot + view.block.capacity;
  StuffingWriter<false, decltype(room.significance)> significance(room.significance, start);
  StuffingWriter<true, decltype(room.magnitudes)> magnitudes(room.magnitudes, slot_end - 1);
  magnitudes.previous = 0xFF;
  for (int g = lane_index(); g - lane_index() < groups; g += kWarpSize) {
    Bits propagated;
    Bits refined;
    if (g < groups) {
      const GroupMasks own = room.groups[g];
      const uint32_t members = grid.members(g % grid.columns, g / grid.columns);
      append_picked(propagated, own.found, members);
      append_picked(propagated, own.negative, own.found & members);
      if (ending.refinement_passes > 1) append_picked(refined, own.odd, own.significant);
    }
    // One sum serves both streams.
    const uint32_t counts = propagated.count | refined.count << 16;
    const uint32_t ends = inclusive_sum(counts);
    const uint32_t totals = from_lane(ends, kWarpSize - 1);
    sync_warp();
    room.significance.put(significance.pending + ((ends - counts) & 0xFFFF), propagated.value);
    room.magnitudes.put(magnitudes.pending + ((ends - counts) >> 16), refined.value);
    sync_warp();
    significance.flush(totals & 0xFFFF);
    magnitudes.flush(totals >> 16);
  }
  sync_warp();
  significance.pad(0);
  magnitudes.pad(0);
  // A last 0xFF could make a marker with what follows it.
  const int closing = significance.previous == 0xFF ? 1 : 0;
  if (closing != 0 && lane_index() == 0) start[significance.length] = 0;
  sync_warp();
  move_down(slot_end - magnitudes.length, magnitudes.length, start + significance.length + closing);
  if (lane_index() == 0) view.add_refinement(significance.length + closing + magnitudes.length);
}

}  // namespace

void launch_ht_refiner(const Batch& batch, uint32_t blocks, CudaStream stream) {
  launch(refine_ht_blocks, warps_per_frame(blocks, batch, kBlockWarps), stream, batch);
}

}  // namespace j2kcuda
