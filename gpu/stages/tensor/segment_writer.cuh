// Turns a warp's runs of pixels into a segment of a tensor's row.
#pragma once

#include "stages/image/pixel_runs.cuh"
#include "stages/tensor/tensor_values.h"

namespace j2kcuda {

constexpr int kSegment = kWarpSize * kRun;

// A channel's values before they are packed: floats, or integers in the upper half of a word.
template <TensorType kType>
using ChannelRun = Pack<std::conditional_t<is_integer(kType), uint32_t, float>, kRun>;

template <TensorType kType>
J2K_DEVICE ChannelRun<kType> map_run(const TensorTask& task, int channel, const PixelRun& pixels) {
  ChannelRun<kType> run;
  if constexpr (is_integer(kType)) {
    const IntegerEstimate estimate = task.estimates[channel];
    uint32_t smallest = 0;  // Its lower half is the smallest fraction.
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      run.values[i] = estimate.fixed_point(channel, pixels[i]) << (bytes_of(kType) == 1 ? 0 : estimate.shift);
      smallest = i == 0 ? run.values[i] : smaller_halves(smallest, run.values[i]);
    }
    if ((smallest & 0xFFFF) > estimate.doubt) return run;
    // One that is in doubt has the whole run made again.
    const ChannelMap<double> map = task.exact_maps[channel];
#pragma unroll
    for (int i = 0; i < kRun; ++i) run.values[i] = map_to_integer(map, channel, pixels[i]) << 16;
  } else {
    const ChannelMap<float> map = task.maps[channel];
#pragma unroll
    for (int i = 0; i < kRun; ++i) run.values[i] = map_to_float(map, channel, pixels[i]);
  }
  return run;
}

// Puts the runs of so many channels side by side, at the lane's place in a part of the segment.
template <TensorType kType, int kChannels>
J2K_DEVICE void stage_runs(const ChannelRun<kType>* runs, typename TensorValues<kType>::Word* part) {
  constexpr int kInWord = 4 / bytes_of(kType);
  using Words = Pack<uint32_t, kRun * kChannels / kInWord>;
  Words words;
#pragma unroll
  for (int first = 0; first < kRun * kChannels; first += kInWord) {
    const auto value = [&](int i) { return runs[(first + i) % kChannels].values[(first + i) / kChannels]; };
    uint32_t& word = words.values[first / kInWord];
    // An integer is byte 2 of its word, or bytes 2 and 3.
    if constexpr (kType == TensorType::kUint8) {
      word = pack_halves(pick_bytes(value(0), value(1), 0x62), pick_bytes(value(2), value(3), 0x62));
    } else if constexpr (kType == TensorType::kUint16) {
      word = pick_bytes(value(0), value(1), 0x7632);
    } else if constexpr (kType == TensorType::kFloat32) {
      word = bits_of(value(0));
    } else {
      word = pack_halves(TensorValues<kType>::encode(value(0)), TensorValues<kType>::encode(value(1)));
    }
  }
  reinterpret_cast<Words*>(part)[lane_index()] = words;
}

template <class Unit, class Word>
J2K_DEVICE void copy_in_units(Word* to, const Word* from, int count) {
  constexpr int kWords = sizeof(Unit) / sizeof(Word);  // NOLINT(bugprone-sizeof-expression)
#pragma unroll 1
  for (int i = lane_index(); i < count / kWords; i += kWarpSize)
    reinterpret_cast<Unit*>(to)[i] = reinterpret_cast<const Unit*>(from)[i];
  if (lane_index() < count % kWords) to[count - 1 - lane_index()] = from[count - 1 - lane_index()];
}

// A tensor's rows are dense, so they start anywhere. Going through shared memory fills whole sectors.
template <class Word>
J2K_DEVICE void copy_with_warp(Word* to, const Word* from, int count) {
  const uintptr_t places = reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from);
  if (places % 16 == 0) return copy_in_units<uint4>(to, from, count);
  if (places % 4 == 0) return copy_in_units<uint32_t>(to, from, count);
  copy_in_units<Word>(to, from, count);
}

// Writes one segment of a tensor's rows, from a row on downwards.
template <TensorType kType>
class SegmentWriter {
 public:
  using Word = typename TensorValues<kType>::Word;

  // `staged` is the warp's room for a segment of each channel.
  J2K_DEVICE SegmentWriter(const TensorTask& task, int left, int top, Word* staged)
      : task_(task),
        staged_(staged),
        left_(left),
        channels_(task.shape.channels),
        is_planar_(task.shape.layout == TensorLayout::kNchw || task.shape.channels == 1),
        output_(reinterpret_cast<Word*>(task.output) + task.shape.index(0, max(left, 0), top)),
        part_stride_(is_planar_ ? int64_t{task.shape.width} * task.shape.height : kSegment),
        row_words_(task.shape.width * (is_planar_ ? 1 : task.shape.channels)),
        is_whole_(left >= 0 && left + kSegment <= task.shape.width &&
                  (reinterpret_cast<uintptr_t>(output_) | sizeof(Word) * (part_stride_ | row_words_)) %
                          sizeof(Unit) ==
                      0) {
    if (is_whole_) output_ += lane_index() * (kSegment / kUnitsInPart);
  }

  // `read_alpha` completes the pixels, and is called only if the tensor needs that.
  template <class ReadAlpha>
  J2K_DEVICE void stage(const PixelRun& pixels, ReadAlpha read_alpha) const {
    ChannelRun<kType> runs[kMaxChannels];
    runs[0] = map_run<kType>(task_, 0, pixels);
    if (channels_ == 1) return stage_channels<1>(runs);
    runs[1] = map_run<kType>(task_, 1, pixels);
    runs[2] = map_run<kType>(task_, 2, pixels);
    if (channels_ == 3) return stage_channels<3>(runs);
    read_alpha();
    runs[3] = map_run<kType>(task_, 3, pixels);
    stage_channels<4>(runs);
  }

  // All lanes call it.
  J2K_DEVICE void finish_row() {
    sync_warp();
    is_whole_ ? copy_whole() : copy_any();
    output_ += row_words_;
    sync_warp();
  }

 private:
  using Unit = std::conditional_t<sizeof(Word) == 1, uint2, uint4>;
  static constexpr int kUnitsInPart = kSegment * sizeof(Word) / sizeof(Unit);

  template <int kChannels>
  J2K_DEVICE void stage_channels(const ChannelRun<kType>* runs) const {
    if (kChannels > 1 && !is_planar_) return stage_runs<kType, kChannels>(runs, staged_);
#pragma unroll
    for (int c = 0; c < kChannels; ++c) stage_runs<kType, 1>(runs + c, staged_ + c * kSegment);
  }

  // Planar or not, it has as many parts of kSegment words as there are channels.
  J2K_DEVICE void copy_whole() const {
    const Unit* from = reinterpret_cast<const Unit*>(staged_) + lane_index();
    Word* place = output_;
    const auto copy_part = [&](int part) {
      Unit* to = in_global_memory(reinterpret_cast<Unit*>(place));
      place += part_stride_;
#pragma unroll
      for (int i = 0; i < kUnitsInPart; i += kWarpSize) to[i] = from[part * kUnitsInPart + i];
    };
    copy_part(0);
    if (channels_ == 1) return;
    copy_part(1);
    copy_part(2);
    if (channels_ == 4) copy_part(3);
  }

  J2K_DEVICE void copy_any() const {
    const int left = taken_anew(left_);
    const int first = max(left, 0);
    const int count = min(left + kSegment, task_.shape.width) - first;
    const int words = is_planar_ ? 1 : task_.shape.channels;
#pragma unroll 1
    for (int c = 0; c < (is_planar_ ? task_.shape.channels : 1); ++c) {
      copy_with_warp(in_global_memory(output_ + c * part_stride_),
                     staged_ + c * kSegment + (first - left) * words, count * words);
    }
  }

  const TensorTask& task_;
  Word* staged_;
  int left_;
  int channels_;
  bool is_planar_;
  Word* output_;  // For a whole segment, the lane's own place.
  int64_t part_stride_;
  int row_words_;
  bool is_whole_;
};

}  // namespace j2kcuda
