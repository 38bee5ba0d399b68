// The steps of a conversion that work on one channel at a time. A frame's tasks take its blocks in turn.
#include "stages/image/conversion_values.h"
#include "stages/image/filter_runs.cuh"

namespace j2kcuda {
namespace {

constexpr int kChannelWarps = 4;
constexpr int kChannelThreads = kChannelWarps * kWarpSize;
constexpr int kRowsTogether = 4;

J2K_DEVICE int warp_in_task(uint32_t tasks) {
  return static_cast<int>(blockIdx.x / tasks * kChannelWarps + warp_in_block());
}

// A warp to a row.
__global__ void look_up_palettes(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const ConversionTables& tables = *frame.at<ConversionTables>(0);
  const Lookup lookup = tables.lookups[blockIdx.x % tables.lookup_count];
  const int y = warp_in_task(tables.lookup_count);
  for (int x = lane_index(); y < lookup.height && x < lookup.width; x += kWarpSize)
    look_up(frame, lookup, x, y);
}

using Column = Pack<float, kRowsTogether>;

// A gap after each run keeps the lanes that write them in different banks.
J2K_DEVICE int place_of_column(int column) { return column + column / kRun; }

J2K_PORTABLE int spans_across(const Resampling& task) { return (task.width + task.span - 1) / task.span; }

// A warp makes a span of four rows. It filters down into shared memory, a run to a lane, and then across, a
// column to a lane.
__global__ void J2K_RESIDENT(kChannelThreads, 7) resample_planes(const __grid_constant__ Batch batch) {
  __shared__ Column shared_columns[kChannelWarps][kResampledColumns + kResampledColumns / kRun];
  const Workspace frame = batch.frames[blockIdx.y];
  const ConversionTables& tables = *frame.at<ConversionTables>(0);
  const Resampling& task = tables.resamplings[blockIdx.x % tables.resampling_count];
  const int warp = warp_in_task(tables.resampling_count);
  const int top = warp / spans_across(task) * kRowsTogether;
  if (top >= task.height) return;
  const int width = task.width;
  const int begin = warp % spans_across(task) * task.span;
  const int end = min(begin + task.span, width);
  const Box wanted = task.wanted;
  if (top + kRowsTogether <= wanted.y0 || top >= wanted.y1 || end <= wanted.x0 || begin >= wanted.x1) return;
  const int taps = task.across.taps;
  const int32_t* firsts = frame.at<int32_t>(task.across.firsts);
  const int right = firsts[end - 1] + taps;
  Column* columns = shared_columns[warp_in_block()];
  Column sums{};
  for (int left = firsts[begin] / kRun * kRun; left < right; left += kResampledColumns) {
    if (const int x = left + kRun * lane_index(); x < right) {
      const Source source = task.from;
      const auto rows =
          filter_down<kRowsTogether>(frame, task.down, source, task.columns, x, top, task.height);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        columns[(kRun + 1) * lane_index() + i] = {{rows.values[0].values[i], rows.values[1].values[i],
                                                   rows.values[2].values[i], rows.values[3].values[i]}};
      }
    }
    sync_warp();
    const Target to = task.to;
    const uint32_t gain = task.gain;
    const int rows = task.height - top;
    const float* weights = frame.at<float>(task.across.weights);
    for (int x = begin + lane_index(); x < end; x += kWarpSize) {
      const int first = firsts[x] - left;
#pragma unroll 2
      for (int tap = max(-first, 0); tap < min(taps, kResampledColumns - first); ++tap) {
        const float weight = weights[int64_t{tap} * width + x];
        const Column column = columns[place_of_column(first + tap)];
#pragma unroll
        for (int r = 0; r < kRowsTogether; ++r) sums.values[r] += weight * column.values[r];
      }
      if (left + kResampledColumns < right) break;
      const auto store = [&](auto word) {
        using Word = decltype(word);
#pragma unroll
        for (int r = 0; r < kRowsTogether; ++r) {
          if (r < rows)
            *in_global_memory(to.at<Word>(x, top + r)) =
                static_cast<Word>(nearest_multiple(sums.values[r], gain));
        }
      };
      to.step == 2 ? store(uint16_t{}) : store(uint32_t{});
      sums = {};
    }
    sync_warp();
  }
}

template <class Task, class WarpsOf>
int blocks_for(const Task* tasks, uint32_t count, WarpsOf warps_of) {
  int warps = 0;
  for (const Task& task : std::span(tasks, count)) warps = std::max(warps, warps_of(task));
  return (warps + kChannelWarps - 1) / kChannelWarps * static_cast<int>(count);
}

}  // namespace

void launch_resamplings(const Batch& batch, std::span<const ConversionTables* const> tables,
                        CudaStream stream) {
  launch_some(look_up_palettes, kChannelThreads, batch, stream, [&](uint32_t frame) {
    if (tables[frame] == nullptr) return 0;
    return blocks_for(tables[frame]->lookups, tables[frame]->lookup_count,
                      [](const Lookup& task) { return task.height; });
  });
  launch_some(resample_planes, kChannelThreads, batch, stream, [&](uint32_t frame) {
    if (tables[frame] == nullptr) return 0;
    return blocks_for(tables[frame]->resamplings, tables[frame]->resampling_count,
                      [](const Resampling& task) {
                        return spans_across(task) * ((task.height + kRowsTogether - 1) / kRowsTogether);
                      });
  });
}

}  // namespace j2kcuda
