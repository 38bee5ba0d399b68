// The inverse wavelet on the GPU: one launch a level for all frames, tiles and components. A warp
// slides down a strip with both directions' lifting in registers, so each coefficient is read once
// and each sample written once. The last level also does the component transform and the store.
#include <algorithm>

#include "stages/transform/strip_io.cuh"
#include "stages/transform/synthesis.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kWarps = 4;

template <class Filter, class Writer, bool kNarrow, bool kAtEdge>
J2K_DEVICE void synthesize_strip(Workspace frame, const LevelTask* tasks, int left, int top) {
  using Value = typename Filter::Value;
  constexpr int kComponents = Writer::kComponents;
  const LevelTask& task = tasks[0];
  const int bottom = min(top + task.strip_height, task.region.y1);
  const int x = left + 4 * (lane_index() - 1);
  const RowEnds ends{task.bounds.x0 - x, task.bounds.x1 - 1 - x};
  const LaneColumns columns{x, task.region.x0 - x, task.region.x1 - x};
  const bool writes = lane_index() > 0 && lane_index() < kWarpSize - 1 && columns.end > 0;
  const int output_y = task.output_y;

  const BandCursor cursor(task, x);
  const Writer writer(frame, task, columns);
  BandReader<Filter, kNarrow> readers[kComponents];
  RawCoefficients<kNarrow> ahead[kComponents];
  const auto load_rows = [&](int y) {
    const uint32_t even_index = cursor.pair_index(y);
    const uint32_t odd_index = cursor.pair_index(y + 1);
#pragma unroll
    for (int c = 0; c < kComponents; ++c) ahead[c] = readers[c].load(even_index, odd_index);
  };
#pragma unroll
  for (int c = 0; c < kComponents; ++c) readers[c].open(frame, tasks[c]);

  ColumnFilter<Filter> column_filters[kComponents][4];
  int y = (top - Filter::kSteps) & ~1;
  load_rows(y);
  for (; y + 1 - Filter::kSteps < bottom; y += 2) {
    Value upper[kComponents][4];
    Value lower[kComponents][4];
#pragma unroll
    for (int c = 0; c < kComponents; ++c) readers[c].interleave(ahead[c], upper[c], lower[c]);
    load_rows(y + 2);
#pragma unroll
    for (int c = 0; c < kComponents; ++c) {
      filter_row<Filter, kAtEdge>(upper[c], ends);
      filter_row<Filter, kAtEdge>(lower[c], ends);
#pragma unroll
      for (int i = 0; i < 4; ++i) column_filters[c][i].push(upper[c][i], lower[c][i]);
    }
    const int row = y + 1 - Filter::kSteps;
    if (writes && row >= top) writer.write(row - output_y, upper);
    if (writes && row + 1 >= top && row + 1 < bottom) writer.write(row + 1 - output_y, lower);
  }
}

template <class Filter, class Writer>
__global__ void J2K_RESIDENT(kWarps* kWarpSize, Writer::kComponents == 3 ? 3 : 6)
    synthesize_level(const __grid_constant__ Batch batch, int launch_number) {
  const Workspace frame = batch.frames[blockIdx.y];
  const DecodeTables& tables = decode_tables(frame);
  if (warp_in_row() >= tables.launch_strips[launch_number]) return;
  const uint32_t begin = tables.launch_begin[launch_number];
  const LevelTask* tasks =
      find_task(frame[tables.levels] + begin, tables.launch_begin[launch_number + 1] - begin,
                &LevelTask::first_strip, warp_in_row());
  const LevelTask& task = *tasks;
  const auto strip = static_cast<int>(warp_in_row() - task.first_strip);
  const int left = strip_origin(task.region) + strip % strip_columns(task.region) * kStripWidth;
  const int top = task.region.y0 + strip / strip_columns(task.region) * task.strip_height;
  const bool at_edge = left - 4 <= task.bounds.x0 || left + kStripWidth + 4 >= task.bounds.x1;
  if (task.narrow != 0) {
    at_edge ? synthesize_strip<Filter, Writer, true, true>(frame, tasks, left, top)
            : synthesize_strip<Filter, Writer, true, false>(frame, tasks, left, top);
  } else {
    synthesize_strip<Filter, Writer, false, true>(frame, tasks, left, top);
  }
}

// A warp to a row.
__global__ void store_planes(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const DecodeTables& tables = decode_tables(frame);
  if (warp_in_row() >= tables.store_rows) return;
  const StoreTask& task =
      *find_task(frame[tables.stores], tables.stores.count, &StoreTask::first_row, warp_in_row());
  const auto y = static_cast<int>(warp_in_row() - task.first_row);
  if (task.reversible != 0) {
    store_row<int32_t>(frame, task, y, lane_index(), kWarpSize);
  } else {
    store_row<float>(frame, task, y, lane_index(), kWarpSize);
  }
}

template <class Filter>
auto level_kernel(int launch_number) {
  if (launch_number < kFirstStoreLaunch) return synthesize_level<Filter, PlaneWriter<Filter>>;
  if (launch_number < kFirstTransformLaunch) return synthesize_level<Filter, SinkWriter<Filter, 1>>;
  return synthesize_level<Filter, SinkWriter<Filter, 3>>;
}

}  // namespace

void launch_synthesis(const Batch& batch, std::span<const DecodeTables* const> tables, CudaStream stream) {
  for (int number = 0; number < kLevelLaunches; ++number) {
    uint32_t strips = 0;
    for (const DecodeTables* frame : tables) strips = std::max(strips, frame->launch_strips[number]);
    launch(number % 2 == 1 ? level_kernel<Reversible>(number) : level_kernel<Irreversible>(number),
           warps_per_frame(strips, batch, kWarps), stream, batch, number);
  }
  uint32_t rows = 0;
  for (const DecodeTables* frame : tables) rows = std::max(rows, frame->store_rows);
  launch(store_planes, warps_per_frame(rows, batch, kWarps), stream, batch);
}

}  // namespace j2kcuda
