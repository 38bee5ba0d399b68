// How a lane of the wavelet kernels loads its coefficients and stores its four columns.
#pragma once

#include <type_traits>

#include "stages/transform/lifting.cuh"

namespace j2kcuda {

// Two neighbouring coefficients of each subband, as they lie in memory.
template <bool kNarrow>
struct RawCoefficients {
  uint2 low;
  std::conditional_t<kNarrow, uint32_t, uint2> high[3];
};

// Where a lane's coefficients lie; the same for the three components of a fused level. Rows outside
// the tile are mirrored into it. What lies outside the stored part does not reach the region, so any
// value will do there, and the coordinates are only held in range.
class BandCursor {
 public:
  J2K_DEVICE BandCursor(const LevelTask& task, int x)
      : pitch_(task.stored.x1 - task.stored.x0),
        column_(clamp_to((x >> 1) - task.stored.x0, 0, pitch_ - 2)),
        first_stored_(task.stored.y0),
        last_stored_(task.stored.y1 - 1),
        top_(task.bounds.y0),
        bottom_(task.bounds.y1 - 1) {}

  // In pairs of coefficients, for the subbands that interleaved rows y, which is even, and y + 1 come from.
  J2K_DEVICE uint2 pair_indices(int y) const {
    if (y >= top_ && y < bottom_) return {pair_index(y), pair_index(y)};
    return {pair_index(mirrored(y)), pair_index(mirrored(y + 1))};
  }

 private:
  J2K_DEVICE int mirrored(int y) const {
    // A single row is filtered with the other parity's subbands, which are empty, zeroed.
    while (top_ < bottom_ && (y < top_ || y > bottom_)) y = 2 * (y < top_ ? top_ : bottom_) - y;
    return y;
  }

  J2K_DEVICE uint32_t pair_index(int y) const {
    return static_cast<uint32_t>((clamp_to(y >> 1, first_stored_, last_stored_) - first_stored_) * pitch_ +
                                 column_) /
           2;
  }

  int pitch_;
  int column_;
  int first_stored_;
  int last_stored_;
  int top_;
  int bottom_;
};

template <class Filter, bool kNarrow>
class BandReader {
 public:
  using Value = typename Filter::Value;
  using Raw = RawCoefficients<kNarrow>;
  using High = std::remove_extent_t<decltype(Raw::high)>;

  J2K_DEVICE void open(Workspace frame, const LevelTask& task) {
    low_ = frame.at<uint2>(task.planes[0]);
    high_ = frame.at<High>(task.planes[1]);
    band_stride_ = static_cast<uint32_t>((task.planes[2] - task.planes[1]) / sizeof(High));
    scales_[0] = task.scales[0] * (kGain * kGain);
    scales_[1] = task.scales[1];
    scales_[2] = task.scales[2];
    scales_[3] = task.scales[3];
  }

  // Without `has_details` the HL, LH and HH subbands are taken as zero.
  J2K_DEVICE Raw load(uint2 indices, bool has_details) const {
    if (!has_details) return {low_[indices.x]};
    return {low_[indices.x],
            {high_[indices.x], high_[band_stride_ + indices.y], high_[2 * band_stride_ + indices.y]}};
  }

  J2K_DEVICE void interleave(const Raw& raw, bool has_details, Value (&even)[4], Value (&odd)[4]) const {
    unpack(raw.low, scales_[0], even[0], even[2]);
    if (!has_details) {
      even[1] = even[3] = odd[0] = odd[1] = odd[2] = odd[3] = 0;
      return;
    }
    unpack(raw.high[0], scales_[1], even[1], even[3]);
    unpack(raw.high[1], scales_[2], odd[0], odd[2]);
    unpack(raw.high[2], scales_[3], odd[1], odd[3]);
    // The gain is a step by itself, so that a value rounds the same from a narrow plane as from a wide one.
    odd[1] = Filter::scaled(odd[1], 1 / (kGain * kGain));
    odd[3] = Filter::scaled(odd[3], 1 / (kGain * kGain));
  }

 private:
  static J2K_DEVICE void unpack(uint2 pair, float scale, Value& first, Value& second) {
    first = Filter::from_wide(pair.x, scale);
    second = Filter::from_wide(pair.y, scale);
  }
  static J2K_DEVICE void unpack(uint32_t pair, float scale, Value& first, Value& second) {
    first = Filter::from_narrow(static_cast<int16_t>(pair), scale);
    second = Filter::from_narrow(static_cast<int32_t>(pair) >> 16, scale);
  }

  const uint2* low_;
  const High* high_;
  uint32_t band_stride_;
  float scales_[4];
};

// The lane's columns that are in the region: i for which first <= i < end.
struct LaneColumns {
  int x;
  int first;
  int end;

  // The outer two lanes only serve their neighbours.
  [[nodiscard]] J2K_DEVICE bool are_written() const {
    return lane_index() > 0 && lane_index() < kWarpSize - 1 && end > 0;
  }
};

// Writes the next level's LL plane, which is padded, so whole vectors may be stored.
template <class Filter>
class PlaneWriter {
 public:
  static constexpr int kComponents = 1;
  static constexpr bool kCanScatter = false;

  J2K_DEVICE PlaneWriter(Workspace frame, const LevelTask& task, LaneColumns columns)
      : plane_(frame.at<uint32_t>(task.output)), pitch_(task.output_pitch), x_(columns.x - task.output_x) {}

  [[nodiscard]] J2K_DEVICE bool scatters() const { return false; }

  template <bool kMayScatter>
  J2K_DEVICE void write(int y, typename Filter::Value (&rows)[1][4]) const {
    *reinterpret_cast<uint4*>(plane_ + static_cast<size_t>(y) * pitch_ + x_) = {
        Filter::to_wide(rows[0][0]), Filter::to_wide(rows[0][1]), Filter::to_wide(rows[0][2]),
        Filter::to_wide(rows[0][3])};
  }

 private:
  uint32_t* plane_;
  uint32_t pitch_;
  int x_;
};

// Writes finished samples: as vectors where the sinks' layout and alignment allow, else one by one.
template <class Filter, int kCount>
class SinkWriter {
 public:
  static constexpr int kComponents = kCount;
  static constexpr bool kCanScatter = true;

  J2K_DEVICE SinkWriter(Workspace frame, const LevelTask& task, LaneColumns columns)
      : table_(frame[decode_tables(frame).sinks] + task.output), columns_(columns) {
    columns_.x -= task.output_x;
#pragma unroll
    for (int c = 0; c < kCount; ++c) sinks_[c] = table_[c];
    shape_ = columns.first <= 0 && columns.end >= 4 ? find_shape() : kScattered;
#pragma unroll
    for (int c = 0; c < kCount; ++c) {
      if (shape_ != kScattered) sinks_[c].data += int64_t{columns_.x} * sinks_[c].step;
    }
  }

  [[nodiscard]] J2K_DEVICE bool scatters() const { return shape_ == kScattered; }

  template <bool kMayScatter>
  J2K_DEVICE void write(int y, typename Filter::Value (&rows)[kCount][4]) const {
    if constexpr (kCount == 3) {
#pragma unroll
      for (int i = 0; i < 4; ++i) inverse_component_transform(rows[0][i], rows[1][i], rows[2][i]);
    }
    if (kMayScatter && shape_ == kScattered) return scatter(y, rows);
    uint32_t pairs[kCount][2];
#pragma unroll
    for (int i = 0; i < 2 * kCount; ++i)
      pairs[i / 2][i % 2] = finish_pair(rows[i / 2][i % 2 * 2], rows[i / 2][i % 2 * 2 + 1]);
    const int64_t row = y * sinks_[0].pitch;
    const auto at = [&](int c) { return in_global_memory(sinks_[c].data + row); };
    if (shape_ == kPlanarHalves) {
#pragma unroll
      for (int c = 0; c < kCount; ++c) *reinterpret_cast<uint2*>(at(c)) = {pairs[c][0], pairs[c][1]};
    } else if (shape_ == kPlanarBytes) {
#pragma unroll
      for (int c = 0; c < kCount; ++c)
        *reinterpret_cast<uint32_t*>(at(c)) = pick_bytes(pairs[c][0], pairs[c][1], 0x6420);
    } else if constexpr (kCount == 3) {
      // Each holds the first two components of two pixels.
      const uint32_t left = pick_bytes(pairs[0][0], pairs[1][0], 0x6240);
      const uint32_t right = pick_bytes(pairs[0][1], pairs[1][1], 0x6240);
      auto* words = reinterpret_cast<uint32_t*>(at(0));
      words[0] = pick_bytes(left, pairs[2][0], 0x2410);
      words[1] = pack_halves(pick_bytes(left, pairs[2][0], 0x0063), right);
      words[2] = pick_bytes(right, pairs[2][1], 0x6324);
    }
  }

 private:
  enum Shape { kScattered, kPlanarBytes, kPlanarHalves, kPackedBytes };

  static J2K_DEVICE int32_t to_integer(int32_t value) { return value; }
  static J2K_DEVICE int32_t to_integer(float value) { return round_to_int(value); }

  // finish_sample for two at once, in the halves of a word. The level shift is 0 or half the range, so adding
  // it turns over one bit, and the mask drops the sign's bits above those that count.
  J2K_DEVICE uint32_t finish_pair(typename Filter::Value first, typename Filter::Value second) const {
    const Sink& sink = sinks_[0];
    const uint32_t mask = sink.level_shift != 0 ? 2 * sink.level_shift - 1 : 0xFFFF >> sink.shift_left;
    const uint32_t pair = clamped_halves(to_integer(first), to_integer(second), sink.minimum, sink.maximum);
    return ((pair ^ sink.level_shift * 0x10001U) & mask * 0x10001U) << sink.shift_left;
  }

  // The vector paths use the first sink's pitch and range for all, which saves registers.
  J2K_DEVICE Shape find_shape() const {
    const Sink& first = sinks_[0];
    const bool packed = kCount == 3 && first.bytes == 1 && first.step == 3;
    if (first.bytes > 2 || (first.step != first.bytes && !packed)) return kScattered;
#pragma unroll
    for (int c = 0; c < kCount; ++c) {
      const Sink& sink = sinks_[c];
      if (sink.data == nullptr || sink.pitch != first.pitch || sink.step != first.step ||
          sink.bytes != first.bytes || sink.maximum != first.maximum ||
          sink.level_shift != first.level_shift || sink.shift_left != first.shift_left ||
          sink.shift_right != 0) {
        return kScattered;
      }
      const int64_t address =
          reinterpret_cast<intptr_t>(sink.data) + int64_t{columns_.x} * sink.step - (packed ? c : 0);
      if (((address | sink.pitch) & (4 * sink.bytes - 1)) != 0 || (packed && sink.data != first.data + c)) {
        return kScattered;
      }
    }
    return packed ? kPackedBytes : first.bytes == 2 ? kPlanarHalves : kPlanarBytes;
  }

  J2K_DEVICE void scatter(int y, typename Filter::Value (&rows)[kCount][4]) const {
#pragma unroll
    for (int c = 0; c < kCount; ++c) {
      const Sink sink = table_[c];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (sink.data == nullptr || i < columns_.first || i >= columns_.end) continue;
        store_finished(sink, columns_.x + i, y, finish_sample(sink, rows[c][i]));
      }
    }
  }

  const Sink* table_;
  Sink sinks_[kCount];
  LaneColumns columns_;
  Shape shape_;
};

}  // namespace j2kcuda
