#include <algorithm>

#include "image/sample_runs.cuh"
#include "image/tensor_values.h"

namespace j2kcuda {
namespace {

constexpr int kTensorThreads = 256;
constexpr int kTensorWarps = kTensorThreads / kWarpSize;

// At the picture's own size a warp takes a segment of a row at a time, a run to a lane.
constexpr int kSegment = kWarpSize * kRun;
constexpr int kSegmentsPerWarp = 4;

J2K_PORTABLE int segments_in_row(const TensorTask& task) {
  return (task.crop_x % kRun + task.shape.width + kSegment - 1) / kSegment;
}

J2K_DEVICE float blend(float near, float far, float weight) { return near + weight * (far - near); }

// The run's chroma samples, with one more on either side.
J2K_DEVICE void read_chroma_row(const Source& source, int columns, int x, int y,
                                float (&line)[kRun / 2 + 2]) {
  uint32_t samples[kRun / 2];
  read_run(source, columns, x, y, samples);
  line[0] = to_float(source.at(max(x - 1, 0), y));
  line[kRun / 2 + 1] = to_float(source.at(min(x + kRun / 2, columns - 1), y));
#pragma unroll
  for (int i = 0; i < kRun / 2; ++i) line[i + 1] = to_float(samples[i]);
}

J2K_DEVICE void read_component(const TensorTask& task, int c, int x, int y,
                               float (&pixels)[kRun][kMaxChannels]) {
  const SampledPicture& picture = task.picture;
  const Source source = picture.components[c];
  if (picture.shift_x(c) == 0) {
    uint32_t samples[kRun];
    read_run(source, picture.width, x, y, samples);
#pragma unroll
    for (int i = 0; i < kRun; ++i) pixels[i][c] = to_float(samples[i]);
    return;
  }
  float line[kRun / 2 + 2];
  read_chroma_row(source, picture.columns(c), x / 2, y >> picture.shift_y(c), line);
  if (picture.shift_y(c) != 0) {
    float other[kRun / 2 + 2];
    read_chroma_row(source, picture.columns(c), x / 2,
                    clamp_to((y >> 1) + 2 * (y & 1) - 1, 0, picture.rows(c) - 1), other);
    const float weight = chroma_neighbour_weight(y, task.site_y);
#pragma unroll
    for (int i = 0; i < kRun / 2 + 2; ++i) line[i] = blend(line[i], other[i], weight);
  }
#pragma unroll
  for (int i = 0; i < kRun; ++i)
    pixels[i][c] = blend(line[i / 2 + 1], line[i / 2 + 2 * (i & 1)], chroma_neighbour_weight(i, task.site_x));
}

// The components are read one after another, and 4:2:0 would wait for memory in each of its chroma rows.
J2K_DEVICE void prefetch_chroma(const SampledPicture& picture, int x, int y) {
  if (picture.count < 3 || picture.shift_y(1) == 0) return;
  const Source& source = picture.components[1 + lane_index() % 2];
  const int row =
      lane_index() % 4 < 2 ? y >> 1 : clamp_to((y >> 1) + 2 * (y & 1) - 1, 0, picture.rows(1) - 1);
  prefetch(source.data + row * source.pitch + x / 2 * source.step);
}

// Puts the lane's run of some channels, side by side, at its place in the segment.
template <TensorType kType, int kChannels>
J2K_DEVICE void stage_run(const TensorTask& task, int first_channel,
                          const float (&pixels)[kRun][kMaxChannels],
                          typename TensorValues<kType>::Word* segment) {
  using Values = TensorValues<kType>;
  using Run = Pack<typename Values::Word, kRun * kChannels>;
  Run run;
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    const auto map = Values::map_of(task, first_channel + c);
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      run.values[i * kChannels + c] = Values::apply(map, first_channel + c, pixels[i]);
  }
  reinterpret_cast<Run*>(segment)[lane_index()] = run;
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

template <TensorType kType>
J2K_DEVICE void convert_segment(const TensorTask& task, int left, int row,
                                typename TensorValues<kType>::Word* staged) {
  const TensorShape& shape = task.shape;
  const int x = task.crop_x + left + kRun * lane_index();
  const bool is_planar = shape.layout == TensorLayout::kNchw || shape.channels == 1;
  if (x < task.crop_x + shape.width) {
    float pixels[kRun][kMaxChannels] = {};
    prefetch_chroma(task.picture, x, task.crop_y + row);
#pragma unroll
    for (int c = 0; c < kMaxChannels; ++c) {
      if (c < task.picture.count) read_component(task, c, x, task.crop_y + row, pixels);
    }
    if (is_planar) {
#pragma unroll
      for (int c = 0; c < kMaxChannels; ++c) {
        if (c < shape.channels) stage_run<kType, 1>(task, c, pixels, staged + c * kSegment);
      }
    } else if (shape.channels == 3) {
      stage_run<kType, 3>(task, 0, pixels, staged);
    } else {
      stage_run<kType, 4>(task, 0, pixels, staged);
    }
  }
  sync_warp();
  const int first = max(left, 0);
  const int count = min(left + kSegment, shape.width) - first;
  const int words = is_planar ? 1 : shape.channels;
  auto* output = in_global_memory(reinterpret_cast<decltype(staged)>(task.output));
#pragma unroll 1
  for (int c = 0; c < (is_planar ? shape.channels : 1); ++c)
    copy_with_warp(output + shape.index(c, first, row), staged + c * kSegment + (first - left) * words,
                   count * words);
  sync_warp();
}

template <TensorType kType>
__global__ void J2K_RESIDENT(kTensorThreads, is_integer(kType) ? 3 : 4)
    convert_to_tensor(const __grid_constant__ Batch batch) {
  __shared__ TensorTask task;
  __shared__ Pack<typename TensorValues<kType>::Word, kSegment * kMaxChannels> staged[kTensorWarps];
  copy_to_shared(task, *batch.frames[blockIdx.y].at<TensorTask>(0));
  const auto segments = static_cast<uint32_t>(segments_in_row(task));
#pragma unroll 1
  for (uint32_t i = 0; i < kSegmentsPerWarp; ++i) {
    const uint32_t segment = (blockIdx.x * kSegmentsPerWarp + i) * kTensorWarps + warp_in_block();
    const auto row = static_cast<int>(segment / segments);
    if (row >= task.shape.height) return;
    convert_segment<kType>(task, static_cast<int>(segment % segments) * kSegment - task.crop_x % kRun, row,
                           staged[warp_in_block()].values);
  }
}

// In resizing a block makes part of a row, a pixel to a thread. It first sums the source's rows into
// shared memory, a chunk of columns at a time.
constexpr int kChunk = kTensorThreads * kRun;

J2K_PORTABLE int blocks_in_row(const TensorTask& task) {
  return (task.shape.width + kTensorThreads - 1) / kTensorThreads;
}

J2K_DEVICE Pack<float, kRun> filter_down(Workspace frame, const TensorTask& task, int c, int x, int row) {
  const Filter& down = task.down[SampledPicture::is_chroma(c) ? 1 : 0];
  const Source source = task.picture.components[c];
  const int columns = task.picture.columns(c);
  const int64_t rows = task.content.y1 - task.content.y0;
  const int top = frame.at<int32_t>(down.firsts)[row];
  const float* weights = frame.at<float>(down.weights) + row;
  Pack<float, kRun> sums{};
  with_step(source, x + kRun <= columns, [&](auto step) {
#pragma unroll 4
    for (int tap = 0; tap < down.taps; ++tap) {
      uint32_t samples[kRun];
      read_run(step, source, columns, x, top + tap, samples);
#pragma unroll
      for (int i = 0; i < kRun; ++i) sums.values[i] += weights[tap * rows] * to_float(samples[i]);
    }
  });
  return sums;
}

// The block makes the content's columns from `begin` to `end`; the thread's may lie outside them.
J2K_DEVICE float filter_component(Workspace frame, const TensorTask& task, int c, int begin, int end,
                                  int column, int row) {
  __shared__ Pack<float, kRun> chunk[kTensorThreads];
  const Filter& across = task.across[SampledPicture::is_chroma(c) ? 1 : 0];
  const int32_t* firsts = frame.at<int32_t>(across.firsts);
  const int64_t columns = task.content.x1 - task.content.x0;
  const int right = firsts[end - 1] + across.taps;
  float sum = 0;
  for (int left = firsts[begin] / kRun * kRun; left < right; left += kChunk) {
    const int x = left + kRun * static_cast<int>(threadIdx.x);
    if (x < right) chunk[threadIdx.x] = filter_down(frame, task, c, x, row);
    sync_block();
    if (column >= begin && column < end) {
      const int first = firsts[column] - left;
      for (int tap = max(-first, 0); tap < min(across.taps, kChunk - first); ++tap)
        sum += frame.at<float>(across.weights)[tap * columns + column] *
               reinterpret_cast<const float*>(chunk)[first + tap];
    }
    sync_block();
  }
  return sum;
}

__global__ void J2K_RESIDENT(kTensorThreads, 4) resize_to_tensor(const __grid_constant__ Batch batch) {
  __shared__ TensorTask task;
  const Workspace frame = batch.frames[blockIdx.y];
  copy_to_shared(task, *frame.at<TensorTask>(0));
  const auto y = static_cast<int>(blockIdx.x / blocks_in_row(task));
  if (y >= task.shape.height) return;
  const Box content = task.content;
  const int left = static_cast<int>(blockIdx.x % blocks_in_row(task)) * kTensorThreads;
  const int x = left + static_cast<int>(threadIdx.x);
  const int begin = max(left, content.x0) - content.x0;
  const int end = min(left + kTensorThreads, content.x1) - content.x0;
  const bool has_content = begin < end && y >= content.y0 && y < content.y1;
  float samples[kMaxChannels] = {};
#pragma unroll 1
  for (int c = 0; has_content && c < task.picture.count; ++c)
    samples[c] = filter_component(frame, task, c, begin, end, x - content.x0, y - content.y0);
  if (x < task.shape.width)
    store_pixel(task, x, y, has_content && x >= content.x0 && x < content.x1 ? &samples : nullptr);
}

// For those frames to which `blocks_of` gives any blocks.
template <class BlocksOf>
void launch_some(void (*kernel)(Batch), const Batch& batch, std::span<const TensorTask* const> tasks,
                 CudaStream stream, BlocksOf blocks_of) {
  Batch chosen{};
  int blocks = 0;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (blocks_of(*tasks[i]) > 0) chosen.frames[chosen.count++] = batch.frames[i];
    blocks = std::max(blocks, blocks_of(*tasks[i]));
  }
  launch(kernel, {static_cast<uint32_t>(blocks), chosen.count, kTensorThreads}, stream, chosen);
}

template <TensorType... kTypes>
void launch_conversions(const Batch& batch, std::span<const TensorTask* const> tasks, CudaStream stream) {
  constexpr int kSegmentsPerBlock = kSegmentsPerWarp * kTensorWarps;
  (launch_some(convert_to_tensor<kTypes>, batch, tasks, stream,
               [](const TensorTask& task) {
                 if (task.is_filtered || task.shape.type != kTypes) return 0;
                 return (segments_in_row(task) * task.shape.height + kSegmentsPerBlock - 1) /
                        kSegmentsPerBlock;
               }),
   ...);
}

}  // namespace

void launch_tensors(const Batch& batch, std::span<const TensorTask* const> tasks, CudaStream stream) {
  launch_some(resize_to_tensor, batch, tasks, stream, [](const TensorTask& task) {
    return task.is_filtered ? blocks_in_row(task) * task.shape.height : 0;
  });
  launch_conversions<TensorType::kFloat32, TensorType::kFloat16, TensorType::kBfloat16, TensorType::kUint8,
                     TensorType::kUint16>(batch, tasks, stream);
}

}  // namespace j2kcuda
