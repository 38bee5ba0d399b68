// The arithmetic that the host and the device share: filter constants, the inverse component
// transforms, and the way a sample is stored.
#pragma once

#include <cmath>
#include <cstdint>

#include "tables/decode_tables.h"

namespace j2kcuda {

// The 9/7 filter's lifting weights and gain (T.800 table F.4).
constexpr float kAlpha = -1.586134342059924F;
constexpr float kBeta = -0.052980118572961F;
constexpr float kGamma = 0.882911075530934F;
constexpr float kDelta = 0.443506852043971F;
constexpr float kGain = 1.230174104914001F;

// G.2.2.
J2K_PORTABLE void inverse_component_transform(int32_t& first, int32_t& second, int32_t& third) {
  const int32_t green = wrapping_subtract(first, wrapping_add(second, third) >> 2);
  first = wrapping_add(third, green);
  third = wrapping_add(second, green);
  second = green;
}

// G.3.2.
J2K_PORTABLE void inverse_component_transform(float& first, float& second, float& third) {
  const float red = first + 1.402F * third;
  const float green = first - 0.344136F * second - 0.714136F * third;
  third = first + 1.772F * second;
  first = red;
  second = green;
}

// Does all but the sink's right shift.
J2K_PORTABLE int32_t finish_sample(const Sink& sink, int32_t value) {
  return static_cast<int32_t>(
      static_cast<uint32_t>(clamp_to(value, sink.minimum, sink.maximum) + sink.level_shift)
      << sink.shift_left);
}

J2K_PORTABLE int32_t finish_sample(const Sink& sink, float value) {
  return finish_sample(sink, round_to_int(value));
}

J2K_PORTABLE void store_finished(const Sink& sink, int x, int y, int32_t finished) {
  store_sample(sink.data + y * sink.pitch + int64_t{x} * sink.step, sink.bytes,
               static_cast<uint32_t>(finished >> sink.shift_right));
}

// Finishes and stores the samples of one component, or of three with their transform.
template <class Value>
J2K_PORTABLE void store_pixel(const Sink* sinks, int components, int x, int y, Value (&values)[3]) {
  if (components == 3) inverse_component_transform(values[0], values[1], values[2]);
  for (int c = 0; c < 3; ++c) {
    if (c < components && sinks[c].data != nullptr)
      store_finished(sinks[c], x, y, finish_sample(sinks[c], values[c]));
  }
}

// Stores every `step`-th sample of a row of a store task, from column `first`.
template <class Value>
J2K_PORTABLE void store_row(Workspace frame, const StoreTask& task, int y, int first, int step) {
  for (int x = first; x < task.width; x += step) {
    Value values[3] = {};
    for (int c = 0; c < 3; ++c) {
      if (c < task.components)
        values[c] = frame.at<Value>(task.planes[c])[static_cast<size_t>(y) * task.pitches[c] + x];
    }
    store_pixel(frame[decode_tables(frame).sinks] + task.sink, task.components, task.x + x, task.y + y,
                values);
  }
}

}  // namespace j2kcuda
