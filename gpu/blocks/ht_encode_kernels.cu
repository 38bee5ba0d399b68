// HT blocks are encoded a block to a warp and a pair of quads to a lane. A prefix sum places the
// lanes' bits, and stuffing goes 32 bytes at a time, up to the first byte that needs it.
#include "blocks/encode_kernels.cuh"
#include "blocks/ht_pair.h"

namespace j2kcuda {
namespace {

__device__ const HtEncodeTables kHtEncodeTables = make_ht_encode_tables();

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
    const int32_t* above = upper - view_.block.pitch;
    const auto four = [](const int32_t* at) { return *reinterpret_cast<const uint4*>(at); };
    const auto size = [](uint32_t value) { return magnitude_of(static_cast<int32_t>(value)); };
    const uint4 rows[3] = {four(upper), four(lower), y_ > 0 ? four(above) : uint4{}};
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const uint32_t columns[4] = {rows[r].x, rows[r].y, rows[r].z, rows[r].w};
#pragma unroll
      for (int c = 0; c < 4; ++c) samples.values[2 * c + r] = static_cast<int32_t>(columns[c]);
    }
    samples.first_row = y_ == 0;
    samples.has_second = true;
    samples.above[0] = max(size(rows[2].x), y_ > 0 && x_ > 0 ? size(above[-1]) : 0);
    samples.above[1] = max(size(rows[2].y), size(rows[2].z));
    samples.above[2] = max(size(rows[2].w), y_ > 0 && x_ + 4 < row_end_ ? size(above[4]) : 0);
    samples.left[0] = y_ == 0 && x_ > 0 ? max(size(upper[-2]), size(lower[-2])) : 0;
    samples.left[1] = x_ > 0 ? size(upper[-1]) : 0;
    samples.left[2] = x_ > 0 ? size(lower[-1]) : 0;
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

// Bits that a warp gathers in shared memory, which is zero beyond them.
template <int kWords>
struct BitRoom {
  J2K_DEVICE void clear(uint32_t count = kWords) {
    for (auto i = static_cast<uint32_t>(lane_index()); i < count; i += kWarpSize) words[i] = 0;
  }

  J2K_DEVICE void put(uint32_t position, uint64_t bits) {
    const auto low = static_cast<uint32_t>(bits);
    const auto high = static_cast<uint32_t>(bits >> 32);
    const uint32_t parts[3] = {low << position % 32, static_cast<uint32_t>(bits << position % 32 >> 32),
                               static_cast<uint32_t>(uint64_t{high} << position % 32 >> 32)};
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      if (parts[i] != 0) atomic_or(words[position / 32 + i], parts[i]);
    }
  }

  J2K_DEVICE uint32_t read(uint32_t position) const {
    return funnel_right(words[position / 32], words[position / 32 + 1], position);
  }

  uint32_t words[kWords];
};

// Each has room for what 32 pairs can add, and for the lanes' reading past it.
struct EncodingRoom {
  BitRoom<8 * (kMaxEncodedPlanes + 1) + 12> magnitudes;
  BitRoom<30 + 12> vlc;
  BitRoom<4> mel;
};

// MagSgn grows forwards from its start, and VLC backwards.
template <bool kIsVlc, class Room>
class StuffingWriter {
 public:
  J2K_DEVICE StuffingWriter(Room& room, uint8_t* start) : room_(room), start_(start) {}

  // The bits that wait in the room for more to make a byte.
  uint32_t pending = 0;
  uint32_t previous = 0;
  int length = 0;

  // Writes the whole bytes among the pending bits and `added` more.
  J2K_DEVICE void flush(uint32_t added) {
    const uint32_t total = pending + added;
    const auto lane = static_cast<uint32_t>(lane_index());
    uint32_t position = 0;
    for (bool more = total >= 7; more;) {
      const uint32_t at = position + 8 * lane;
      uint32_t byte = room_.read(at) & 0xFF;
      const uint32_t before = from_previous_lane(byte);
      const bool is_short = is_stuffed(kIsVlc, lane == 0 ? previous : before, byte);
      const uint32_t whole = lanes_where(at + (is_short ? 7 : 8) <= total);
      const uint32_t short_ones = lanes_where(is_short);
      const uint32_t taken = whole & (short_ones ^ (short_ones - 1));
      const int count = count_ones(taken);
      if (count == 0) break;
      byte &= is_short ? 0x7F : 0xFF;
      if (static_cast<int>(lane) < count)
        start_[kIsVlc ? -length - static_cast<int>(lane) : length + static_cast<int>(lane)] =
            static_cast<uint8_t>(byte);
      previous = from_lane(byte, count - 1);
      length += count;
      position += 8 * count - ((taken & short_ones) != 0 ? 1 : 0);
      more = total - position >= 7;
    }
    const uint32_t rest = room_.read(position);
    pending = total - position;
    sync_warp();
    room_.clear(total / 32 + 1);
    if (lane == 0) room_.words[0] = rest;
  }

  // Ends the last byte with zeros or ones.
  J2K_DEVICE void pad(uint32_t bits) {
    if (pending == 0) return;
    if (lane_index() == 0) room_.words[0] |= bits << pending & 0xFF;
    sync_warp();
    flush(8 - pending);
  }

 private:
  Room& room_;
  uint8_t* start_;
};

// To a lower address, which may overlap.
J2K_DEVICE void move_down(const uint8_t* from, int count, uint8_t* to) {
  for (int first = 0; first < count; first += kWarpSize) {
    const int i = first + lane_index();
    const uint8_t byte = i < count ? from[i] : 0;
    sync_warp();
    if (i < count) to[i] = byte;
  }
  sync_warp();
}

template <class Room>
J2K_DEVICE void put_magnitudes(const PairCode& code, uint32_t position, Room& room) {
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

template <bool kWeighed>
__global__ void __launch_bounds__(kBlockWarps* kWarpSize, 6)
    encode_ht_blocks(const __grid_constant__ Batch batch) {
  __shared__ EncodingRoom rooms[kBlockWarps];
  const Workspace frame = batch.frames[blockIdx.y];
  if (!has_block(frame, true) || encode_tables(frame).weighs_rates != kWeighed) return;
  const EncodeView view(frame, warp_in_row());
  const BlockRecord record = kWeighed ? view.whole() : BlockRecord{0, 1, 1};
  if (record.passes == 0) return;
  EncodingRoom& room = rooms[warp_in_block()];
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
  for (PairWalk walk(view); any_lane(walk.has_pair()); walk.advance()) {
    PairCode code = kWeighed ? PairCode(kHtEncodeTables, walk.load(), Cut(record.planes - 1, record.passes))
                             : PairCode(kHtEncodeTables, walk.load(), NoCut());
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
    room.mel.put(starts >> 24, code.mel.value);
    sync_warp();
    for (uint32_t first = 0; first < totals >> 24; first += 32)
      mel.put({room.mel.words[first / 32], min((totals >> 24) - first, 32U)});
    magnitudes.flush(totals & 0x3FFF);
    vlc.flush(totals >> 14 & 0x3FF);
    room.mel.clear();
  }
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

// Sizes the cleanup pass of each cut without writing it.
__global__ void __launch_bounds__(kBlockWarps* kWarpSize)
    measure_ht_blocks(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  if (!has_block(frame, true) || !encode_tables(frame).weighs_rates) return;
  const EncodeView view(frame, warp_in_row());
  list_cuts(view, lowest_plane(view.tables), lane_index() == 0, [&](const Cut& cut) {
    CutSums own;
    for (PairWalk walk(view); walk.has_pair(); walk.advance())
      measure_pair(kHtEncodeTables, walk.load(), cut, own);
    const uint32_t mel = warp_sum(own.mel_symbols | own.mel_ones << 16);
    return CutSums{warp_sum(own.bits), mel & 0xFFFF, mel >> 16, warp_sum(own.error),
                   any_lane(own.has_significant)};
  });
}

}  // namespace

void launch_ht_measurement(const Batch& batch, uint32_t blocks, CudaStream stream) {
  launch(measure_ht_blocks, warps_per_frame(blocks, batch, kBlockWarps), stream, batch);
}

void launch_ht_encoder(const Batch& batch, uint32_t whole_blocks, uint32_t weighed_blocks,
                       CudaStream stream) {
  launch(encode_ht_blocks<false>, warps_per_frame(whole_blocks, batch, kBlockWarps), stream, batch);
  launch(encode_ht_blocks<true>, warps_per_frame(weighed_blocks, batch, kBlockWarps), stream, batch);
}

}  // namespace j2kcuda
