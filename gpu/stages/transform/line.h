// The lifting of one row or column, for the CPU backend.
#pragma once

#include <cstdint>

namespace j2kcuda {

// A row or a column. Each of its elements is a run of `count` values that are filtered alike.
template <class Value>
struct Line {
  Value* first;
  int64_t start;  // The coordinate of the first element.
  int64_t length;
  int64_t count;

  // Sets every element at an even or an odd coordinate to step(itself, before, after). The signal
  // mirrors at both ends.
  template <class Step>
  void lift(int parity, Step step) const {
    for (int64_t i = (start ^ parity) & 1; i < length; i += 2) {
      Value* own = first + i * count;
      const Value* before = length == 1 ? own : i > 0 ? own - count : own + count;
      const Value* after = i + 1 < length ? own + count : before;
      for (int64_t k = 0; k < count; ++k) own[k] = step(own[k], before[k], after[k]);
    }
  }
};

}  // namespace j2kcuda
