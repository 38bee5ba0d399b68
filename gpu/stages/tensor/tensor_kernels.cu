#include "stages/image/filter_runs.cuh"
#include "stages/image/pixel_runs.cuh"
#include "stages/tensor/segment_writer.cuh"
#include "stages/tensor/tensor_values.h"

namespace j2kcuda {
namespace {

// At the picture's own size a warp takes the same segment of several rows, a run to a lane.
constexpr int kRowsPerWarp = 16;
constexpr int kConvertWarps = 4;
constexpr int kConvertThreads = kConvertWarps * kWarpSize;

J2K_PORTABLE int segments_in_row(const TensorTask& task) {
  return (task.crop_x % kRun + task.shape.width + kSegment - 1) / kSegment;
}

J2K_PORTABLE int converting_warps(const TensorTask& task) {
  return segments_in_row(task) * ((task.shape.height + kRowsPerWarp - 1) / kRowsPerWarp);
}

template <TensorType kType>
__global__ void J2K_RESIDENT(kConvertThreads, 7) convert_to_tensor(const __grid_constant__ Batch batch) {
  __shared__ TensorTask shared_task;
  __shared__ Pack<typename TensorValues<kType>::Word, kSegment * kMaxChannels> staged[kConvertWarps];
  copy_to_shared(shared_task, *batch.frames[blockIdx.y].at<TensorTask>(0));
  const TensorTask& task = held_shared(shared_task);
  const auto segments = static_cast<uint32_t>(segments_in_row(task));
  const int left = static_cast<int>(warp_in_row() % segments) * kSegment - task.crop_x % kRun;
  const int top = static_cast<int>(warp_in_row() / segments) * kRowsPerWarp;
  if (top >= task.shape.height) return;
  const int x = left + kRun * lane_index();
  const bool has_run = x < task.shape.width;
  SegmentWriter<kType> writer(task, left, top, held_shared(staged[warp_in_block()]).values);
  const int bottom = task.crop_y + min(top + kRowsPerWarp, task.shape.height);
  const bool has_cut_run = any_lane(has_run && task.crop_x + x + kRun > task.picture.width);
  // The kernel is short of instructions before it is short of bandwidth, so each reader has its own loop.
  with_packed_reader(has_cut_run ? 0 : task.packing, task.picture, task.crop_x + x, [&](const auto& reader) {
#pragma unroll 1
    for (int y = task.crop_y + top; y < bottom; ++y) {
      if (has_run) {
        PixelRun pixels = {};
        reader.read_colours(y, y + 1 == bottom, pixels);
        writer.stage(pixels, [&] { reader.read_alpha(y, pixels); });
      }
      writer.finish_row();
    }
  });
}

// In resizing a block makes part of a row, a pixel to a thread. It first sums the source's rows into
// shared memory, a chunk of columns at a time.
constexpr int kResizeThreads = 256;
constexpr int kChunk = kResizeThreads * kRun;

J2K_PORTABLE int blocks_in_row(const TensorTask& task) {
  return (task.shape.width + kResizeThreads - 1) / kResizeThreads;
}

// The block makes the content's columns from `begin` to `end`; the thread's may lie outside them.
J2K_DEVICE float filter_component(Workspace frame, const TensorTask& task, int c, int begin, int end,
                                  int column, int row) {
  __shared__ Pack<float, kRun> chunk[kResizeThreads];
  const Filter& across = task.across[SampledPicture::is_chroma(c) ? 1 : 0];
  const int32_t* firsts = frame.at<int32_t>(across.firsts);
  const int64_t columns = task.content.x1 - task.content.x0;
  const int right = firsts[end - 1] + across.taps;
  float sum = 0;
  for (int left = firsts[begin] / kRun * kRun; left < right; left += kChunk) {
    const int x = left + kRun * static_cast<int>(threadIdx.x);
    if (x < right) {
      const Source source = task.picture.components[c];
      chunk[threadIdx.x] = filter_down<1>(frame, task.down[SampledPicture::is_chroma(c) ? 1 : 0], source,
                                          task.picture.columns(c), x, row, task.content.y1 - task.content.y0)
                               .values[0];
    }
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

__global__ void J2K_RESIDENT(kResizeThreads, 4) resize_to_tensor(const __grid_constant__ Batch batch) {
  __shared__ TensorTask task;
  const Workspace frame = batch.frames[blockIdx.y];
  copy_to_shared(task, *frame.at<TensorTask>(0));
  const auto y = static_cast<int>(blockIdx.x / blocks_in_row(task));
  if (y >= task.shape.height) return;
  const Box content = task.content;
  const int left = static_cast<int>(blockIdx.x % blocks_in_row(task)) * kResizeThreads;
  const int x = left + static_cast<int>(threadIdx.x);
  const int begin = max(left, content.x0) - content.x0;
  const int end = min(left + kResizeThreads, content.x1) - content.x0;
  const bool has_content = begin < end && y >= content.y0 && y < content.y1;
  float samples[kMaxChannels] = {};
#pragma unroll 1
  for (int c = 0; has_content && c < task.picture.count; ++c)
    samples[c] = filter_component(frame, task, c, begin, end, x - content.x0, y - content.y0);
  if (x < task.shape.width)
    store_pixel(task, x, y, has_content && x >= content.x0 && x < content.x1 ? &samples : nullptr);
}

template <TensorType... kTypes>
void launch_for_types(const Batch& batch, std::span<const TensorTask* const> tasks, CudaStream stream) {
  (launch_some(convert_to_tensor<kTypes>, kConvertThreads, batch, stream,
               [&](uint32_t frame) {
                 const TensorTask& task = *tasks[frame];
                 if (task.is_filtered || task.shape.type != kTypes) return 0;
                 return (converting_warps(task) + kConvertWarps - 1) / kConvertWarps;
               }),
   ...);
}

}  // namespace

void launch_tensors(const Batch& batch, std::span<const TensorTask* const> tasks, CudaStream stream) {
  launch_some(resize_to_tensor, kResizeThreads, batch, stream, [&](uint32_t frame) {
    const TensorTask& task = *tasks[frame];
    return task.is_filtered ? blocks_in_row(task) * task.shape.height : 0;
  });
  launch_for_types<TensorType::kFloat32, TensorType::kFloat16, TensorType::kBfloat16, TensorType::kUint8,
                   TensorType::kUint16>(batch, tasks, stream);
}

}  // namespace j2kcuda
