// The inverse wavelet on the GPU: one launch a level for all frames, tiles and components. A warp
// slides down a strip with both directions' lifting in registers, so each coefficient is read once
// and each sample written once. The last level also does the component transform and the store.
#include <algorithm>

#include "stages/transform/strip_io.cuh"
#include "stages/transform/synthesis.h"
#include "stages/transform/uncoded_blocks.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kWarps = 4;

// What the loop of a strip must allow for. Each is slower than the one before.
enum class StripKind {
  kFlatChroma,  // The HL, LH and HH subbands are zero, but for the luma's of a level of three components.
  kPlain,
  kScattered,  // Some lane stores its samples one by one.
  kAtEdge,     // Lanes may scatter, and rows may mirror at the tile's sides.
  kWide,       // As at an edge, and the HL, LH and HH planes have 32 bits.
};

// How many of a level's components have details in a strip with flat chroma. One that is alone may be chroma.
template <class Writer>
constexpr int kLumas = Writer::kComponents == 3 ? 1 : 0;

template <class Filter, StripKind kKind, class Writer>
J2K_DEVICE void synthesize_strip(Workspace frame, const LevelTask* tasks, const Writer& writer,
                                 LaneColumns columns, int top, int bottom) {
  using Value = typename Filter::Value;
  constexpr int kComponents = Writer::kComponents;
  constexpr int kDetailed = kKind == StripKind::kFlatChroma ? kLumas<Writer> : kComponents;
  constexpr bool kMayScatter = kKind >= StripKind::kScattered;
  constexpr bool kAtEdge = kKind >= StripKind::kAtEdge;
  constexpr bool kNarrow = kKind != StripKind::kWide;
  const LevelTask& task = tasks[0];
  const RowEnds ends{task.bounds.x0 - columns.x, task.bounds.x1 - 1 - columns.x};
  const bool writes = columns.are_written();
  const int output_y = task.output_y;

  const BandCursor cursor(task, columns.x);
  BandReader<Filter, kNarrow> readers[kComponents];
  RawCoefficients<kNarrow> ahead[kComponents];
  const auto load_rows = [&](int y) {
    const uint2 indices = cursor.pair_indices(y);
#pragma unroll
    for (int c = 0; c < kComponents; ++c) ahead[c] = readers[c].load(indices, c < kDetailed);
  };
#pragma unroll
  for (int c = 0; c < kComponents; ++c) readers[c].open(frame, tasks[c]);

  ColumnFilter<Filter> column_filters[kComponents][4];
  int y = (top - Filter::kSteps) & ~1;
  load_rows(y);
  // Two rounds spare the moves that pass the filters' state along.
#pragma unroll(kMayScatter ? 1 : 2)
  for (; y + 1 - Filter::kSteps < bottom; y += 2) {
    Value upper[kComponents][4];
    Value lower[kComponents][4];
#pragma unroll
    for (int c = 0; c < kComponents; ++c) readers[c].interleave(ahead[c], c < kDetailed, upper[c], lower[c]);
    load_rows(y + 2);
#pragma unroll
    for (int c = 0; c < kComponents; ++c) {
      if (c >= kDetailed) {
        filter_row<Filter, kAtEdge, 0, 1>(upper[c], ends);
#pragma unroll
        for (int i = 0; i < 4; ++i) column_filters[c][i].template push<1>(upper[c][i], lower[c][i]);
        continue;
      }
      filter_row<Filter, kAtEdge>(upper[c], ends);
      filter_row<Filter, kAtEdge>(lower[c], ends);
#pragma unroll
      for (int i = 0; i < 4; ++i) column_filters[c][i].push(upper[c][i], lower[c][i]);
    }
    const int row = y + 1 - Filter::kSteps;
    if (writes && row >= top) writer.template write<kMayScatter>(row - output_y, upper);
    if (writes && row + 1 >= top && row + 1 < bottom)
      writer.template write<kMayScatter>(row + 1 - output_y, lower);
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
  const int x = left + 4 * (lane_index() - 1);
  const int bottom = min(top + task.strip_height, task.region.y1);
  const LaneColumns columns{x, task.region.x0 - x, task.region.x1 - x};
  const Writer writer(frame, task, columns);
  const auto blocks_of = [&](int c) {
    return LaneBlocks(frame, tasks[c], x, top - Filter::kSteps, bottom - 1 + Filter::kSteps);
  };

  const bool is_wide = task.narrow == 0;
  const bool at_edge = left - 4 <= task.bounds.x0 || left + kStripWidth + 4 >= task.bounds.x1;
  const bool scatters = any_lane(columns.are_written() && writer.scatters());
  bool reads_all = is_wide || at_edge || scatters;
#pragma unroll
  for (int c = kLumas<Writer>; c < Writer::kComponents; ++c) reads_all |= blocks_of(c).has_any_coded();
  reads_all = any_lane(reads_all);
#pragma unroll 1
  for (int c = 0; c < (reads_all ? Writer::kComponents : kLumas<Writer>); ++c) blocks_of(c).zero_uncoded();

  if (is_wide) {
    synthesize_strip<Filter, StripKind::kWide>(frame, tasks, writer, columns, top, bottom);
  } else if (at_edge) {
    synthesize_strip<Filter, StripKind::kAtEdge>(frame, tasks, writer, columns, top, bottom);
  } else if (Writer::kCanScatter && scatters) {
    synthesize_strip<Filter, StripKind::kScattered>(frame, tasks, writer, columns, top, bottom);
  } else if (reads_all) {
    synthesize_strip<Filter, StripKind::kPlain>(frame, tasks, writer, columns, top, bottom);
  } else {
    synthesize_strip<Filter, StripKind::kFlatChroma>(frame, tasks, writer, columns, top, bottom);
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
