// HT blocks are encoded a block to a warp and a pair of quads to a lane. A prefix sum places the
// lanes' bits.
#include "stages/blocks/encode_kernels.cuh"
#include "stages/blocks/ht/estimates.h"
#include "stages/blocks/ht/writers.cuh"

namespace j2kcuda {
namespace {

__device__ const HtEncodeTables kHtEncodeTables = make_ht_encode_tables();
__device__ const MelSteps kMelSteps = make_mel_steps();

// Takes a warp through a block's pairs in their order, 32 at a time.
class PairWalk {
 public:
  J2K_DEVICE explicit PairWalk(const EncodeView& view)
      : view_(view),
        row_end_((view.block.width + 3) & ~3),
        step_x_(4 * kWarpSize % row_end_),
        step_y_(4 * kWarpSize / row_end_ * 2),
        x_(4 * lane_index() % row_end_),
        y_(4 * lane_index() / row_end_ * 2),
        is_regular_(view.block.samples % sizeof(uint4) == 0 && view.block.width % 4 == 0) {}

  J2K_DEVICE bool has_pair() const { return y_ < view_.block.height; }

  J2K_DEVICE void go_to(PairPlace place) {
    x_ = place.x;
    y_ = place.y;
  }

  J2K_DEVICE void advance() {
    x_ += step_x_;
    y_ += step_y_ + (x_ >= row_end_ ? 2 : 0);
    x_ -= x_ >= row_end_ ? row_end_ : 0;
  }

  J2K_DEVICE PairSamples load() const {
    PairSamples samples;
    if (!is_regular_ || y_ + 1 >= view_.block.height) {
#pragma unroll
      for (int i = 0; i < 8; ++i) samples.values[i] = view_.at(x_ + i / 2, y_ + i % 2);
      samples.look_around(view_, x_, y_);
      return samples;
    }
    const int32_t* upper = view_.samples + size_t{view_.block.pitch} * y_ + x_;
    const int32_t* lower = upper + view_.block.pitch;
    // What lies outside the block is loaded from its edge, so that all loads go out together.
    const int32_t* above = y_ > 0 ? upper - view_.block.pitch : upper;
    const int before = x_ > 0 ? -1 : 0;
    const bool has_after = x_ + 4 < row_end_;
    const auto four = [](const int32_t* at) { return *reinterpret_cast<const uint4*>(at); };
    const auto size = [](uint32_t value) { return magnitude_of(static_cast<int32_t>(value)); };
    const uint4 rows[3] = {four(upper), four(lower), four(above)};
    const int32_t around[4] = {above[before], above[has_after ? 4 : 3], upper[before], lower[before]};
    const int32_t* later = upper + size_t{view_.block.pitch} * min(step_y_, view_.block.height - 2 - y_);
    prefetch(later);
    prefetch(later + view_.block.pitch);
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const uint32_t columns[4] = {rows[r].x, rows[r].y, rows[r].z, rows[r].w};
#pragma unroll
      for (int c = 0; c < 4; ++c) samples.values[2 * c + r] = static_cast<int32_t>(columns[c]);
    }
    samples.first_row = y_ == 0;
    samples.has_second = true;
    const uint32_t if_above = y_ > 0 ? ~0U : 0;
    samples.above[0] = max(size(rows[2].x), size(around[0])) & if_above;
    samples.above[1] = max(size(rows[2].y), size(rows[2].z)) & if_above;
    samples.above[2] = max(size(rows[2].w), size(around[1])) & if_above;
    samples.left[0] = y_ == 0 && x_ > 0 ? max(size(upper[-2]), size(lower[-2])) : 0;
    samples.left[1] = size(around[2]) & before;
    samples.left[2] = size(around[3]) & before;
    return samples;
  }

 private:
  const EncodeView& view_;
  int row_end_;
  int step_x_;
  int step_y_;
  int x_;
  int y_;
  bool is_regular_;
};

// Each has room for what 32 pairs can add to what has gathered, and for the lanes' reading past it.
struct EncodingRoom {
  BitRoom<8 * (kMaxBlockPlanes + 1) + kGatheredWords + 12> magnitudes;
  BitRoom<30 + kGatheredWords + 12> vlc;
  BitRoom<4 + 2> mel;
};

template <class Room>
J2K_DEVICE void put_magnitudes(const PairCode& code, uint32_t position, Room& room) {
  // Mostly each quad fits a word, and the pair takes one step.
  Bits quads[2];
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    quads[i / 4].value |= code.magnitudes[i].value << quads[i / 4].count % 32;
    quads[i / 4].count += code.magnitudes[i].count;
  }
  if (!any_lane(max(quads[0].count, quads[1].count) > 32))
    return room.put(position, quads[0].value | uint64_t{quads[1].value} << quads[0].count);
#pragma unroll
  for (int q = 0; q < 2; ++q) {
    const Bits* samples = &code.magnitudes[4 * q];
    const uint64_t first = samples[0].value | uint64_t{samples[1].value} << samples[0].count;
    const uint64_t second = samples[2].value | uint64_t{samples[3].value} << samples[2].count;
    const uint32_t first_count = samples[0].count + samples[1].count;
    const uint32_t count = first_count + samples[2].count + samples[3].count;
    room.put(position, first | second << first_count);
    if (count > 64) room.put(position + first_count, second);
    position += count;
  }
}

// What decides the plane of a block's cleanup pass.
enum class PlaneChoice { kLowest, kRateDecision, kEnding };

template <PlaneChoice kChoice>
J2K_DEVICE auto cut_for(BlockRecord record) {
  if constexpr (kChoice == PlaneChoice::kRateDecision) {
    return TruncationPoint(record.planes - 1, record.passes);
  } else if constexpr (kChoice == PlaneChoice::kEnding) {
    return PlainTruncation{record.planes - 1};
  } else {
    return NoTruncation();
  }
}

// Under a cap, neighbouring blocks have very different work in each launch, and a thread block would hold its
// place until its slowest warp ends.
constexpr uint32_t kUnevenWarps = 1;

template <PlaneChoice kChoice>
constexpr uint32_t kEncodingWarps = kChoice == PlaneChoice::kRateDecision ? kUnevenWarps : kBlockWarps;

template <PlaneChoice kChoice>
__global__ void J2K_RESIDENT(kEncodingWarps<kChoice>* kWarpSize, 24 / kEncodingWarps<kChoice>)
    encode_ht_blocks(const __grid_constant__ Batch batch, int round) {
  __shared__ EncodingRoom rooms[kEncodingWarps<kChoice>];
  constexpr bool kWeighed = kChoice == PlaneChoice::kRateDecision;
  const Workspace frame = batch.frames[blockIdx.y];
  if (!has_block(frame, true) || encode_tables(frame).weighs_rates != kWeighed) return;
  if (kWeighed && round_of_block(encode_tables(frame), warp_in_row()) != round) return;
  const EncodeView view(frame, warp_in_row());
  const int plane = kChoice == PlaneChoice::kEnding ? view.ending->cleanup_plane : 0;
  const BlockRecord record = kWeighed ? view.whole() : BlockRecord{0, 1, static_cast<uint8_t>(plane + 1)};
  if (record.passes == 0) return;
  EncodingRoom& room = held_shared(rooms[warp_in_block()]);
  room.magnitudes.clear();
  room.vlc.clear();
  room.mel.clear();
  uint8_t* const slot_end = view.slot + view.block.capacity;
  StuffingWriter<false, decltype(room.magnitudes)> magnitudes(room.magnitudes, view.slot);
  StuffingWriter<true, decltype(room.vlc)> vlc(room.vlc, slot_end - 1);
  MelEncoder mel(lane_index() == 0 ? view.slot + ht_mel_start(view.block) : nullptr);
  if (lane_index() == 0) room.vlc.words[0] = 0xFFF;  // The place of the suffix's length.
  vlc.pending = 12;

  bool has_significant = false;
  uint32_t symbols = 0;  // Those that wait in the MEL room.
  for (PairWalk walk(view); any_lane(walk.has_pair()); walk.advance()) {
    PairCode code(kHtEncodeTables, walk.load(), cut_for<kChoice>(record));
    if (!walk.has_pair()) code.mel = code.vlc = {};
    has_significant |= code.has_significant;
    // One sum serves all three streams.
    const uint32_t counts = code.magnitude_bits() | code.vlc.count << 14 | code.mel.count << 24;
    const uint32_t ends = inclusive_sum(counts);
    const uint32_t starts = ends - counts;
    const uint32_t totals = from_lane(ends, kWarpSize - 1);
    sync_warp();
    put_magnitudes(code, magnitudes.pending + (starts & 0x3FFF), room.magnitudes);
    room.vlc.put(vlc.pending + (starts >> 14 & 0x3FF), code.vlc.value);
    room.mel.put(symbols + (starts >> 24), code.mel.value);
    sync_warp();
    magnitudes.gather(totals & 0x3FFF);
    vlc.gather(totals >> 14 & 0x3FF);
    symbols += totals >> 24;
    if (symbols < 32) continue;
#pragma unroll 1
    for (uint32_t word = 0; word < symbols / 32; ++word) mel.put_word(kMelSteps, room.mel.words[word]);
    const uint32_t rest = room.mel.words[symbols / 32];
    symbols %= 32;
    sync_warp();
    room.mel.clear();
    if (lane_index() == 0) room.mel.words[0] = rest;
  }
  sync_warp();
  mel.put({room.mel.words[0], symbols});
  magnitudes.flush(0);
  vlc.flush(0);
  sync_warp();
  magnitudes.pad(~0U);
  vlc.pad(0);
  const int mel_length = mel.finish();
  sync_warp();
  uint8_t* const suffix = view.slot + magnitudes.length - (magnitudes.previous == 0xFF ? 1 : 0);
  uint8_t* const end = suffix + mel_length + vlc.length;
  move_down(view.slot + ht_mel_start(view.block), mel_length, suffix);
  move_down(slot_end - vlc.length, vlc.length, suffix + mel_length);
  const bool is_coded = any_lane(has_significant);
  if (lane_index() != 0) return;
  write_suffix_length(end, mel_length + vlc.length);
  view.whole() =
      is_coded ? BlockRecord{static_cast<uint16_t>(end - view.slot), 1, record.planes} : BlockRecord{};
}

J2K_DEVICE TruncationSums sum_over_warp(const TruncationSums& own) {
  const uint32_t mel = warp_sum(own.mel_symbols | own.mel_ones << 16);
  // A block has at most 2^12 samples, of under 2^6 bits each.
  const uint32_t counts = warp_sum(own.bits | own.significant << 19);
  return {counts & 0x7FFFF, mel & 0xFFFF, mel >> 16, warp_sum(own.error), counts >> 19};
}

// Sizes the cleanup pass of each truncation point without writing it.
__global__ void J2K_RESIDENT(kUnevenWarps* kWarpSize, 24 / kUnevenWarps)
    measure_ht_blocks(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  if (!has_block(frame, true) || !encode_tables(frame).weighs_rates) return;
  const EncodeView view(frame, warp_in_row());
  if (is_estimated(view, warp_in_row())) {
    PairWalk walk(view);
    const PairPlace first = sampled_pair(view, warp_in_row(), lane_index());
    walk.go_to(first);
    if (sampled_pairs(view) == kWarpSize) {
      const PairSamples samples = walk.load();
      return estimate_truncation_points(view, lane_index() == 0, [&](const TruncationPoint& point) {
        TruncationSums own;
        measure_pair(kHtEncodeTables, samples, point, own);
        return sum_over_warp(own);
      });
    }
    // Two pairs would not fit the registers, so they are loaded again for each point.
    const PairPlace second = sampled_pair(view, warp_in_row(), kWarpSize + lane_index());
    return estimate_truncation_points(view, lane_index() == 0, [&](const TruncationPoint& point) {
      TruncationSums own;
#pragma unroll 1
      for (int pair = 0; pair < 2; ++pair) {
        walk.go_to(pair == 0 ? first : second);
        measure_pair(kHtEncodeTables, walk.load(), point, own);
      }
      return sum_over_warp(own);
    });
  }
  list_truncation_points(view, lane_index() == 0, [&](const TruncationPoint& point) {
    TruncationSums own;
    for (PairWalk walk(view); walk.has_pair(); walk.advance())
      measure_pair(kHtEncodeTables, walk.load(), point, own);
    return sum_over_warp(own);
  });
}

}  // namespace

void launch_ht_measurement(const Batch& batch, uint32_t blocks, CudaStream stream) {
  launch(measure_ht_blocks, warps_per_frame(blocks, batch, kUnevenWarps), stream, batch);
}

void launch_whole_ht_encoder(const Batch& batch, uint32_t blocks, CudaStream stream) {
  launch(encode_ht_blocks<PlaneChoice::kLowest>, warps_per_frame(blocks, batch, kBlockWarps), stream, batch,
         0);
}

void launch_weighed_ht_encoder(const Batch& batch, uint32_t blocks, int round, CudaStream stream) {
  launch(encode_ht_blocks<PlaneChoice::kRateDecision>, warps_per_frame(blocks, batch, kUnevenWarps), stream,
         batch, round);
}

void launch_ht_recoder(const Batch& batch, uint32_t blocks, CudaStream stream) {
  launch(encode_ht_blocks<PlaneChoice::kEnding>, warps_per_frame(blocks, batch, kBlockWarps), stream, batch,
         0);
}

}  // namespace j2kcuda
