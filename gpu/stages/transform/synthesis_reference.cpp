// The inverse wavelet of the CPU backend, written to follow T.800 F.3.
#include <type_traits>
#include <vector>

#include "stages/transform/line.h"
#include "stages/transform/samples.h"
#include "stages/transform/synthesis.h"

namespace j2kcuda {
namespace {

Rect rect_of(const Box& box) { return {box.x0, box.y0, box.x1, box.y1}; }

// F.3.8.1.
void filter(const Line<int32_t>& line) {
  if (line.length == 1) return line.lift(1, [](int32_t own, int32_t, int32_t) { return own >> 1; });
  line.lift(0, [](int32_t own, int32_t a, int32_t b) {
    return wrapping_subtract(own, wrapping_add(wrapping_add(a, b), 2) >> 2);
  });
  line.lift(1, [](int32_t own, int32_t a, int32_t b) { return wrapping_add(own, wrapping_add(a, b) >> 1); });
}

// F.3.8.2.
void filter(const Line<float>& line) {
  if (line.length == 1) return line.lift(1, [](float own, float, float) { return own / 2; });
  line.lift(0, [](float own, float, float) { return own * kGain; });
  line.lift(1, [](float own, float, float) { return own / kGain; });
  int parity = 0;
  for (const float weight : {kDelta, kGamma, kBeta, kAlpha}) {
    line.lift(parity, [weight](float own, float a, float b) { return own - weight * (a + b); });
    parity ^= 1;
  }
}

template <class Value>
Value load_coefficient(Workspace frame, const LevelTask& task, int64_t x, int64_t y) {
  const auto band = static_cast<int>((x & 1) | (y & 1) << 1);
  const auto column = static_cast<uint32_t>((x >> 1) - task.stored.x0);
  const auto row = static_cast<uint32_t>((y >> 1) - task.stored.y0);
  const uint8_t* maps = block_maps_for(frame, task);
  if (band > 0 && maps != nullptr && (maps[task.map.place(column, row)] >> band & 1) == 0) return 0;
  const int64_t index = int64_t{row} * (task.stored.x1 - task.stored.x0) + column;
  if (band == 0 || task.narrow == 0) return frame.at<Value>(task.planes[band])[index];
  const int16_t value = frame.at<int16_t>(task.planes[band])[index];
  if constexpr (std::is_same_v<Value, float>) {
    return static_cast<float>(value) * task.scales[band];
  } else {
    return value;
  }
}

// Fills `samples` with the level over `support`. Only the task's region is right: where the support
// ends short of the bounds, the mirroring spoils the samples between the two.
template <class Value>
void synthesize(Workspace frame, const LevelTask& task, const Rect& support, std::vector<Value>& samples) {
  samples.resize(support.area());
  for (int64_t y = support.y0; y < support.y1; ++y) {
    Value* row = &samples[(y - support.y0) * support.width()];
    for (int64_t x = support.x0; x < support.x1; ++x)
      row[x - support.x0] = load_coefficient<Value>(frame, task, x, y);
    filter(Line<Value>{row, support.x0, support.width(), 1});
  }
  filter(Line<Value>{samples.data(), support.y0, support.height(), support.width()});
}

template <class Value>
void run_level(Workspace frame, const LevelTask* tasks, int launch) {
  const LevelTask& task = tasks[0];
  const int components = launch >= kFirstTransformLaunch ? 3 : 1;
  const Rect support = synthesis_support(rect_of(task.region), rect_of(task.bounds), launch % 2 == 1);
  std::vector<Value> samples[3];
  for (int c = 0; c < components; ++c) synthesize(frame, tasks[c], support, samples[c]);

  for (int y = task.region.y0; y < task.region.y1; ++y) {
    for (int x = task.region.x0; x < task.region.x1; ++x) {
      Value values[3] = {};
      for (int c = 0; c < components; ++c)
        values[c] = samples[c][(y - support.y0) * support.width() + x - support.x0];
      if (launch < kFirstStoreLaunch) {
        frame.at<Value>(task.output)[int64_t{y - task.output_y} * task.output_pitch + x - task.output_x] =
            values[0];
      } else {
        store_pixel(frame[decode_tables(frame).sinks] + task.output, components, x - task.output_x,
                    y - task.output_y, values);
      }
    }
  }
}

}  // namespace

void synthesize_on_host(Workspace frame) {
  const DecodeTables& tables = decode_tables(frame);
  for (int launch = 0; launch < kLevelLaunches; ++launch) {
    const uint32_t step = launch >= kFirstTransformLaunch ? 3 : 1;
    for (uint32_t i = tables.launch_begin[launch]; i < tables.launch_begin[launch + 1]; i += step) {
      (launch % 2 == 1 ? run_level<int32_t> : run_level<float>)(frame, frame[tables.levels] + i, launch);
    }
  }
  for (const StoreTask& task : std::span(frame[tables.stores], tables.stores.count)) {
    for (int y = 0; y < task.height; ++y) {
      (task.reversible != 0 ? store_row<int32_t> : store_row<float>)(frame, task, y, 0, 1);
    }
  }
}

}  // namespace j2kcuda
