// The two wavelet filters as lifting steps in registers: across a warp's lanes for rows, and as a
// running state for columns.
#pragma once

#include "runtime/simt.cuh"
#include "stages/transform/samples.h"

namespace j2kcuda {

// The last of the tasks whose first work item is not after `item`.
template <class Task>
J2K_DEVICE const Task* find_task(const Task* tasks, uint32_t count, uint32_t Task::* first_item,
                                 uint32_t item) {
  while (count > 1) {
    const uint32_t half = count / 2;
    if (tasks[half].*first_item <= item) tasks += half;
    count -= half;
  }
  return tasks;
}

struct Reversible {
  using Value = int32_t;
  static constexpr int kSteps = 2;

  static J2K_DEVICE Value lift(int step, Value own, Value before, Value after) {
    const Value sum = wrapping_add(before, after);
    return step == 0 ? wrapping_subtract(own, wrapping_add(sum, 2) >> 2) : wrapping_add(own, sum >> 1);
  }
  static J2K_DEVICE Value scaled(Value value, float) { return value; }
  static J2K_DEVICE Value from_narrow(int32_t value, float) { return value; }
  static J2K_DEVICE Value from_wide(uint32_t bits, float) { return static_cast<Value>(bits); }
  static J2K_DEVICE uint32_t to_wide(Value value) { return static_cast<uint32_t>(value); }
  static J2K_DEVICE Value lone_sample(Value value, bool odd) { return odd ? value >> 1 : value; }
};

// The gains of both directions are applied as coefficients are loaded.
struct Irreversible {
  using Value = float;
  static constexpr int kSteps = 4;

  // Spelt out, so that a sample rounds the same in whichever strip or window it falls.
  static J2K_DEVICE Value lift(int step, Value own, Value before, Value after) {
    const float weight = step == 0 ? kDelta : step == 1 ? kGamma : step == 2 ? kBeta : kAlpha;
    return fmaf(-weight, add_alone(before, after), own);
  }
  static J2K_DEVICE Value scaled(Value value, float scale) { return multiply_alone(value, scale); }
  static J2K_DEVICE Value from_narrow(int32_t value, float scale) {
    return scaled(static_cast<float>(value), scale);
  }
  static J2K_DEVICE Value from_wide(uint32_t bits, float scale) { return scaled(float_of(bits), scale); }
  static J2K_DEVICE uint32_t to_wide(Value value) { return bits_of(value); }
  static J2K_DEVICE Value lone_sample(Value value, bool odd) { return value * (odd ? kGain / 2 : 1 / kGain); }
};

// Where a row's first and last samples are, counted from a lane's first column.
struct RowEnds {
  int first;
  int last;
};

// Filters a row of which each lane holds four columns, the first of them even. The outer two lanes
// end up wrong. With kAtEdge the row mirrors at its ends. The first step lifts the columns of kFirstParity.
// That step changes nothing if the other columns are zero, and kFirstStep can then leave it out.
template <class Filter, bool kAtEdge, int kFirstParity = 0, int kFirstStep = 0>
J2K_DEVICE void filter_row(typename Filter::Value (&row)[4], RowEnds ends) {
  if (kAtEdge && ends.first == ends.last) {
#pragma unroll
    for (int i = 0; i < 4; ++i) row[i] = Filter::lone_sample(row[i], i % 2 == 1);
    return;
  }
#pragma unroll
  for (int step = kFirstStep; step < Filter::kSteps; ++step) {
    const int parity = (step + kFirstParity) % 2;
    const auto outside = parity == 0 ? from_previous_lane(row[3]) : from_next_lane(row[0]);
#pragma unroll
    for (int i = parity; i < 4; i += 2) {
      const auto before = i == 0 ? outside : row[(i + 3) % 4];
      const auto after = i == 3 ? outside : row[(i + 1) % 4];
      row[i] = Filter::lift(step, row[i], kAtEdge && i == ends.first ? after : before,
                            kAtEdge && i == ends.last ? before : after);
    }
  }
}

// Filters one column as its samples arrive in pairs.
template <class Filter>
class ColumnFilter {
 public:
  using Value = typename Filter::Value;

  // Takes rows 2k and 2k + 1, and gives back rows 2k + 1 - kSteps and 2k + 2 - kSteps in their place.
  // If all odd rows are zero, kFirstStep can be 1.
  template <int kFirstStep = 0>
  J2K_DEVICE void push(Value& even, Value& odd) {
    // Each step lifts the row between the one it saw last time and the one just lifted.
    Value own = kFirstStep == 0 ? even : odd;
    Value after = kFirstStep == 0 ? odd : even;
#pragma unroll
    for (int step = kFirstStep; step < Filter::kSteps; ++step) {
      const Value before = last_[step];
      last_[step] = after;
      after = Filter::lift(step, own, before, after);
      own = before;
    }
    even = after;
    odd = last_[Filter::kSteps - 1];
  }

 private:
  Value last_[Filter::kSteps] = {};
};

}  // namespace j2kcuda
