// The forward wavelet on the GPU, in strips as the inverse one is. The first level reads the input
// itself, and every level quantises its subbands as it stores them.
#include <algorithm>

#include "stages/transform/analysis.h"
#include "stages/transform/lifting.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kAnalysisWarps = 4;

struct ForwardReversible : Reversible {
  static J2K_DEVICE Value lift(int step, Value own, Value before, Value after) {
    const Value sum = wrapping_add(before, after);
    return step == 0 ? wrapping_subtract(own, sum >> 1) : wrapping_add(own, wrapping_add(sum, 2) >> 2);
  }
};

// The gains of both directions are folded into the scale at which coefficients are stored.
struct ForwardIrreversible : Irreversible {
  static J2K_DEVICE Value lift(int step, Value own, Value before, Value after) {
    return fmaf(step == 0 ? kAlpha : step == 1 ? kBeta : step == 2 ? kGamma : kDelta, before + after, own);
  }
};

J2K_DEVICE int mirror(int position, int begin, int end) {
  if (end - begin == 1) return begin;
  while (position < begin || position >= end) position = 2 * (position < begin ? begin : end - 1) - position;
  return position;
}

// A lone sample at an odd place is doubled (F.4.7). Filtering it between zeros gives the same.
J2K_DEVICE bool is_lone_and_odd(int begin, int end) { return end - begin == 1 && begin % 2 == 1; }

// Loads a lane's four columns of a row, from kCount sources of a type of word; with 0, from a plane.
template <class Value, class Word, int kCount>
class RowLoader {
 public:
  J2K_DEVICE RowLoader(Workspace frame, const AnalysisTask& task, int x)
      : area_(task.area), output_(task.component) {
    if constexpr (kCount == 0) {
      const int64_t pitch = 4 * int64_t{task.input_pitch};
      sources_[0] = {frame.at<uint8_t>(task.input) - task.input_y * pitch - 4 * int64_t{task.input_x}, pitch,
                     4};
    }
#pragma unroll
    for (int c = 0; c < kCount; ++c)
      sources_[c] = frame[encode_tables(frame).sources][kCount == 3 ? c : task.component];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      offsets_[i] = mirror(min(x + i, area_.x1 + 4), area_.x0, area_.x1) * sources_[0].step;
  }

  J2K_DEVICE void load(int y, Value (&row)[4]) const {
    const int mirrored = mirror(y, area_.y0, area_.y1);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if constexpr (kCount == 3) {
        row[i] = mix_components(output_, centred(0, mirrored, i), centred(1, mirrored, i),
                                centred(2, mirrored, i));
      } else if constexpr (kCount == 1) {
        row[i] = centred(0, mirrored, i);
      } else {
        row[i] = *reinterpret_cast<const Value*>(address(0, mirrored, i));
      }
    }
  }

 private:
  J2K_DEVICE const uint8_t* address(int c, int y, int i) const {
    return in_global_memory(sources_[c].data + y * sources_[c].pitch) + offsets_[i];
  }
  J2K_DEVICE Value centred(int c, int y, int i) const {
    return static_cast<Value>(sources_[c].template read<Word>(address(c, y, i)) -
                              (1 << (sources_[0].depth - 1)));
  }

  Source sources_[kCount == 3 ? 3 : 1];
  Box area_;
  int output_;
  uint32_t offsets_[4];
};

template <class Filter, class Word, int kCount>
J2K_DEVICE void analyse_strip(Workspace frame, const AnalysisTask& task, int left, int top) {
  using Value = typename Filter::Value;
  const int bottom = min(top + task.strip_height, task.area.y1);
  const int x = left + 4 * (lane_index() - 1);
  const bool writes = lane_index() > 0 && lane_index() < kWarpSize - 1 && x < task.area.x1;
  const bool lone_column = is_lone_and_odd(task.area.x0, task.area.x1);
  const bool lone_row = is_lone_and_odd(task.area.y0, task.area.y1);
  const RowLoader<Value, Word, kCount> loader(frame, task, x);
  const float scales[4] = {task.scales[0] / (kGain * kGain), task.scales[1], task.scales[2],
                           task.scales[3] * (kGain * kGain)};
  const int32_t limits[4] = {task.limits[0], task.limits[1], task.limits[2], task.limits[3]};
  const auto band_stride = static_cast<uint32_t>((task.planes[2] - task.planes[1]) / sizeof(uint2));
  const uint32_t pitch = task.pitch / 2;
  uint2* const planes = frame.at<uint2>(task.planes[0]) + ((x >> 2) - task.x / 2) - int64_t{task.y} * pitch;

  const auto finish_row = [&](int y, int band, Value(&row)[4]) {
    if (lone_column) {
#pragma unroll
      for (int i = 0; i < 4; ++i) row[i] *= 2 * (i % 2);
    }
    filter_row<Filter, false, 1>(row, {});
    if (!writes || y < top || y >= bottom) return;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      planes[size_t{band_stride} * (band + i) + size_t{pitch} * (y / 2)] = {
          quantise(row[i], scales[band + i], limits[band + i]),
          quantise(row[i + 2], scales[band + i], limits[band + i])};
    }
  };

  // Analysis starts on the odd rows, so they take the column filter's first place.
  ColumnFilter<Filter> columns[4];
  Value ahead[2][4];
  int y = (top - Filter::kSteps - 1) | 1;
  loader.load(y, ahead[0]);
  loader.load(y + 1, ahead[1]);
  for (; y + 1 - Filter::kSteps < bottom; y += 2) {
    Value upper[4];
    Value lower[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      upper[i] = lone_row ? 2 * ahead[0][i] : ahead[0][i];
      lower[i] = lone_row ? 0 : ahead[1][i];
    }
    loader.load(y + 2, ahead[0]);
    loader.load(y + 3, ahead[1]);
#pragma unroll
    for (int i = 0; i < 4; ++i) columns[i].push(upper[i], lower[i]);
    finish_row(y + 1 - Filter::kSteps, 0, upper);
    finish_row(y + 2 - Filter::kSteps, 2, lower);
  }
}

template <class Filter, int kCount>
J2K_DEVICE void analyse_source(Workspace frame, const AnalysisTask& task, int left, int top) {
  const int bytes = frame[encode_tables(frame).sources][task.component].bytes;
  bytes == 1   ? analyse_strip<Filter, uint8_t, kCount>(frame, task, left, top)
  : bytes == 2 ? analyse_strip<Filter, uint16_t, kCount>(frame, task, left, top)
               : analyse_strip<Filter, uint32_t, kCount>(frame, task, left, top);
}

enum class AnalysisInput { kPlane, kSource, kMixedSources };

J2K_PORTABLE AnalysisInput input_of(const EncodeTables& tables, int level) {
  return level > 0                    ? AnalysisInput::kPlane
         : tables.component_transform ? AnalysisInput::kMixedSources
                                      : AnalysisInput::kSource;
}

// Each kind of frame has a launch of its own, so that the simple kinds keep their few registers.
template <class Filter, AnalysisInput kInput>
__global__ void __launch_bounds__(kAnalysisWarps* kWarpSize)
    analyse_level(const __grid_constant__ Batch batch, int level) {
  using Value = typename Filter::Value;
  const Workspace frame = batch.frames[blockIdx.y];
  const EncodeTables& tables = encode_tables(frame);
  if (tables.reversible != std::is_same_v<Value, int32_t> || input_of(tables, level) != kInput ||
      warp_in_row() >= tables.strips[level])
    return;
  const AnalysisTask& task = *find_task(frame[tables.analyses[level]], tables.analyses[level].count,
                                        &AnalysisTask::first_strip, warp_in_row());
  const auto strip = static_cast<int>(warp_in_row() - task.first_strip);
  const int left = strip_origin(task.area) + strip % strip_columns(task.area) * kStripWidth;
  const int top = task.area.y0 + strip / strip_columns(task.area) * task.strip_height;
  if constexpr (kInput == AnalysisInput::kPlane) {
    analyse_strip<Filter, Value, 0>(frame, task, left, top);
  } else if (tables.levels == 0) {
    const int columns = strip_columns(task.area);
    for (int y = top + strip % columns; y < min(top + task.strip_height, task.area.y1); y += columns) {
      quantise_row<Value>(frame, task, y, lane_index(), kWarpSize);
    }
  } else if (kInput == AnalysisInput::kMixedSources && is_mixed(tables, task)) {
    analyse_source<Filter, 3>(frame, task, left, top);
  } else {
    analyse_source<Filter, 1>(frame, task, left, top);
  }
}

template <class Filter>
auto analysis_kernel(AnalysisInput input) {
  if (input == AnalysisInput::kPlane) return analyse_level<Filter, AnalysisInput::kPlane>;
  return input == AnalysisInput::kSource ? analyse_level<Filter, AnalysisInput::kSource>
                                         : analyse_level<Filter, AnalysisInput::kMixedSources>;
}

}  // namespace

void launch_analysis(const Batch& batch, std::span<const EncodeTables* const> tables, CudaStream stream) {
  for (int level = 0; level < kMaxEncodedLevels; ++level) {
    uint32_t strips[2][3] = {};
    for (const EncodeTables* frame : tables) {
      uint32_t& most = strips[frame->reversible ? 1 : 0][static_cast<int>(input_of(*frame, level))];
      most = std::max(most, frame->strips[level]);
    }
    for (int kind = 0; kind < 6; ++kind) {
      const auto input = static_cast<AnalysisInput>(kind % 3);
      launch(
          kind < 3 ? analysis_kernel<ForwardIrreversible>(input) : analysis_kernel<ForwardReversible>(input),
          warps_per_frame(strips[kind / 3][kind % 3], batch, kAnalysisWarps), stream, batch, level);
    }
  }
}

}  // namespace j2kcuda
