// The Huffman stage's kernels, in the order of their launches. The first three find out where each block
// starts, with a subsequence for each lane. The last decodes with a block for each lane, so it can write
// whole blocks, and nothing has to be zeroed beforehand.
#include "stages/huffman/huffman.h"
#include "stages/huffman/synchronisation.cuh"
#include "stages/transform/dct_tile.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kHuffmanWarps = 4;
constexpr uint32_t kHuffmanThreads = kHuffmanWarps * kWarpSize;
constexpr uint32_t kSummingWarps = 16;

J2K_DEVICE void refuse_scan(HuffmanTables& tables) {
  tables.is_refused = 1;
  *tables.host_is_refused = 1;
}

// Runs twice: on fresh groups, from a guess, and then from where each group before had ended.
__global__ void __launch_bounds__(kHuffmanThreads)
    settle_groups(const __grid_constant__ Batch batch, bool are_fresh) {
  __shared__ ScanCodes codes;
  const Workspace frame = batch.frames[blockIdx.y];
  const HuffmanTables& tables = huffman_tables(frame);
  load_codes<kHuffmanThreads>(codes, *in_global_memory(frame[tables.codes]));
  const uint32_t group = warp_in_row();
  if (group >= tables.groups) return;
  const uint32_t entry = are_fresh || group == 0 ? 0 : frame[tables.first_exits][group - 1];
  settle_group(frame, held_shared(codes), group, entry, are_fresh);
}

// A warp for each frame goes through the groups in order, settles the few that still start wrongly, and
// counts the blocks before each. Data that never falls in step is decoded here a lane at a time, up to a
// limit.
__global__ void __launch_bounds__(kWarpSize) join_groups(const __grid_constant__ Batch batch) {
  __shared__ ScanCodes codes;
  const Workspace frame = batch.frames[blockIdx.y];
  HuffmanTables& tables = huffman_tables(frame);
  load_codes<kWarpSize>(codes, *in_global_memory(frame[tables.codes]));
  uint32_t rounds = 0;
  uint32_t blocks = 0;
  for (uint32_t first = 0; first < tables.groups; first += kWarpSize) {
    const uint32_t group = min(first + lane_index(), tables.groups - 1);
    const Crossing* const crossings = in_global_memory(frame[tables.crossings]) + group * kWarpSize;
    const bool follows = !SubsequenceSpan(frame, group * kWarpSize).starts_interval;
    while (const uint32_t wrong = lanes_where(follows && crossings[0].entry != crossings[-1].exit)) {
      if (rounds >= tables.most_serial_rounds) return refuse_scan(tables);
      const uint32_t next = first + first_lane_of(wrong);
      const uint32_t entry = frame[tables.crossings][next * kWarpSize - 1].exit;
      sync_warp();
      rounds += settle_group(frame, held_shared(codes), next, entry, false);
      sync_warp();
    }
    const uint32_t own = crossings[kWarpSize - 1].earlier_blocks + crossings[kWarpSize - 1].blocks;
    const uint32_t sum = blocks + inclusive_sum(own);
    if (first + lane_index() == group) frame[tables.group_blocks][group] = sum - own;
    blocks = from_lane(sum, kWarpSize - 1);
  }
}

J2K_DEVICE uint32_t blocks_before(Workspace frame, uint32_t subsequence) {
  const HuffmanTables& tables = huffman_tables(frame);
  return frame[tables.group_blocks][subsequence / kWarpSize] +
         frame[tables.crossings][subsequence].earlier_blocks;
}

// Decodes each subsequence from its exact state, and fills the slots of the blocks that start in it. It
// refuses a code that does not exist, and an interval that ends too soon. Like libjpeg, it ignores what
// follows an interval's last block.
__global__ void __launch_bounds__(kHuffmanThreads) locate_blocks(const __grid_constant__ Batch batch) {
  __shared__ ScanCodes codes;
  __shared__ UnitPhase phases[kMostBlocksInUnit];
  const Workspace frame = batch.frames[blockIdx.y];
  HuffmanTables& tables = huffman_tables(frame);
  if (threadIdx.x < kMostBlocksInUnit) phases[threadIdx.x] = tables.phases[threadIdx.x];
  load_codes<kHuffmanThreads>(codes, *in_global_memory(frame[tables.codes]));
  const ScanCodes& held_codes = held_shared(codes);
  const UnitPhase* const held_phases = held_shared(phases);
  if (warp_in_row() >= tables.groups || tables.is_refused != 0) return;

  const uint32_t index = warp_in_row() * kWarpSize + lane_index();
  const Subsequence own = frame[tables.subsequences][index];
  const SubsequenceSpan span(frame, index);
  const uint32_t first_unit = own.interval * tables.interval_units;
  const uint32_t end_unit = min(first_unit + tables.interval_units, tables.unit_columns * tables.unit_rows);
  const uint32_t block = blocks_before(frame, index) - blocks_before(frame, own.first);
  uint32_t unit = first_unit + block / tables.unit_blocks;
  DecoderState state = DecoderState::unpack(frame[tables.crossings][index].entry);
  state.phase = block % tables.unit_blocks;

  ScanReader reader(frame, held_codes, span.start, state, tables.unit_blocks);
  uint32_t* const ac_starts = held_in_registers(frame[tables.ac_starts]);
  uint16_t* const dc_values = held_in_registers(frame[tables.dc_values]);
  uint32_t largest_advance = 0;
  while (reader.position() < span.end && unit < end_unit) {
    const bool is_dc = reader.starts_block();
    const UnitPhase phase = held_phases[reader.phase()];
    const HuffmanSymbol symbol = reader.read();
    largest_advance = max(largest_advance, symbol.entry.advance());
    if (is_dc) {
      const uint32_t slot = phase.first_slot + unit * phase.stride;
      ac_starts[slot] = reader.position();
      dc_values[slot] = static_cast<uint16_t>(symbol.value());
    }
    unit += reader.starts_block() && reader.phase() == 0 ? 1 : 0;
  }
  const bool is_cut = span.ends_interval && (unit < end_unit || reader.position() > span.end);
  if (is_cut || largest_advance == CodeEntry::kNoSuchCode) refuse_scan(tables);
}

// A thread block for each frame turns the DC differences into their running sum over all slots, modulo 2^16.
// A block's DC value is then its sum, less the one before its component's first block in the interval.
__global__ void __launch_bounds__(kSummingWarps* kWarpSize)
    sum_dc_values(const __grid_constant__ Batch batch) {
  // In turn, so that one barrier a step is enough.
  __shared__ uint32_t warp_sums[2][kSummingWarps];
  constexpr uint32_t kThreads = kSummingWarps * kWarpSize;
  const Workspace frame = batch.frames[blockIdx.y];
  const HuffmanTables& tables = huffman_tables(frame);
  if (tables.is_refused != 0) return;
  uint4* const runs = in_global_memory(frame.at<uint4>(tables.dc_values.offset));
  const uint32_t count = tables.dc_values.count / HuffmanTables::kSlotsInRun;
  const auto load = [&](uint32_t i) { return i < count ? runs[i] : uint4{}; };
  uint4 ahead = load(threadIdx.x);
  uint32_t carried = 0;
  for (uint32_t step = 0; step * kThreads < count; ++step) {
    const uint32_t index = step * kThreads + threadIdx.x;
    const uint32_t pairs[4] = {ahead.x, ahead.y, ahead.z, ahead.w};
    ahead = load(index + kThreads);
    uint32_t sums[HuffmanTables::kSlotsInRun];
    uint32_t own = 0;
#pragma unroll
    for (uint32_t i = 0; i < HuffmanTables::kSlotsInRun; ++i) sums[i] = own += pairs[i / 2] >> 16 * (i % 2);
    const uint32_t in_warp = inclusive_sum(own);
    if (lane_index() == kWarpSize - 1) warp_sums[step % 2][warp_in_block()] = in_warp;
    sync_block();
    uint32_t before = carried + in_warp - own;
#pragma unroll
    for (uint32_t warp = 0; warp < kSummingWarps; ++warp) {
      before += warp < warp_in_block() ? warp_sums[step % 2][warp] : 0;
      carried += warp_sums[step % 2][warp];
    }
    const auto pair = [&](int i) { return pack_halves(before + sums[2 * i], before + sums[2 * i + 1]); };
    if (index < count) runs[index] = {pair(0), pair(1), pair(2), pair(3)};
  }
}

// The place of a coefficient in row order, from that in zigzag order (T.81 figure A.6). The order runs to and
// fro along the diagonals, and its second half mirrors the first.
J2K_DEVICE uint32_t row_order_of(uint32_t zigzag) {
  const bool is_mirrored = zigzag >= kDctSamples / 2;
  uint32_t along = is_mirrored ? kDctSamples - 1 - zigzag : zigzag;
  uint32_t diagonal = 0;
  while (along > diagonal) along -= ++diagonal;
  const uint32_t row = diagonal % 2 == 1 ? along : diagonal - along;
  const uint32_t place = row * kDctSide + diagonal - row;
  return is_mirrored ? kDctSamples - 1 - place : place;
}

struct BlockCodes {
  CodeTable ac[kMaxJpegComponents];
  uint8_t row_order[kDctSamples];
};

// Leaves alone a block that only pads its plane.
J2K_DEVICE void decode_jpeg_block(Workspace frame, const TilePlace& place, const BlockCodes& codes,
                                  int16_t* coefficients) {
  const HuffmanTables& tables = huffman_tables(frame);
  const auto c = static_cast<uint32_t>(&place.plane - dct_tables(frame).planes);
  const auto [first_slot, across, down] = tables.components[c];
  const uint32_t x = place.left() / kDctSide;
  const uint32_t y = place.top() / kDctSide;
  if (x / across >= tables.unit_columns || y / down >= tables.unit_rows) return;
  const uint32_t unit = y / down * tables.unit_columns + x / across;
  const uint32_t slot = first_slot + (unit * down + y % down) * across + x % across;
  const uint32_t interval_slot = first_slot + (unit - unit % tables.interval_units) * down * across;
  const uint16_t* const sums = in_global_memory(frame[tables.dc_values]);
  coefficients[0] = static_cast<int16_t>(sums[slot] - (interval_slot > 0 ? sums[interval_slot - 1] : 0));

  SymbolReader reader(held_in_registers(frame[tables.words]), frame[tables.ac_starts][slot]);
  for (uint32_t last = 0; last < kDctSamples - 1;) {
    const HuffmanSymbol symbol = reader.read(codes.ac[c]);
    last += symbol.entry.advance();
    // libjpeg puts a value whose run passes the end of the block into the last coefficient.
    if (symbol.entry.value_bits() != 0)
      coefficients[codes.row_order[min(last, kDctSamples - 1U)]] = static_cast<int16_t>(symbol.value());
  }
}

__global__ void __launch_bounds__(kHuffmanThreads) decode_jpeg_blocks(const __grid_constant__ Batch batch) {
  __shared__ BlockCodes codes;
  __shared__ DctTile tiles[kHuffmanWarps];
  const Workspace frame = batch.frames[blockIdx.y];
  const HuffmanTables& tables = huffman_tables(frame);
  if (blockIdx.x * kHuffmanWarps >= dct_tables(frame).tiles) return;
  if (threadIdx.x < kDctSamples)
    codes.row_order[threadIdx.x] = static_cast<uint8_t>(row_order_of(threadIdx.x));
  load_codes<kHuffmanThreads>(codes.ac, in_global_memory(frame[tables.codes])->ac);
  if (warp_in_row() >= dct_tables(frame).tiles) return;
  const TilePlace place(frame);
  const BlockCodes& held_codes = held_shared(codes);
  DctTile& tile = held_shared(tiles[warp_in_block()]);
#pragma unroll
  for (int v = 0; v < kDctSide; ++v) tile.rows[lane_index()][v] = {};
  sync_warp();  // Keeps those stores before the ones of another type.
  if (place.has_block() && tables.is_refused == 0)
    decode_jpeg_block(frame, place, held_codes, reinterpret_cast<int16_t*>(tile.rows[lane_index()]));
  place.store(tile);
}

}  // namespace

void launch_huffman_decoding(const HuffmanBatch& scans, CudaStream stream) {
  const Batch& batch = scans.batch;
  if (batch.count == 0) return;
  const LaunchShape by_group = warps_per_frame(scans.groups, batch, kHuffmanWarps);
  launch(settle_groups, by_group, stream, batch, true);
  if (scans.groups > 1) launch(settle_groups, by_group, stream, batch, false);
  launch(join_groups, {1, batch.count, kWarpSize}, stream, batch);
  launch(locate_blocks, by_group, stream, batch);
  launch(sum_dc_values, {1, batch.count, kSummingWarps * kWarpSize}, stream, batch);
  launch(decode_jpeg_blocks, warps_per_frame(scans.tiles, batch, kHuffmanWarps), stream, batch);
}

}  // namespace j2kcuda
