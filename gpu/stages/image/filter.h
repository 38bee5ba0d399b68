// A resampling filter in a workspace.
#pragma once

#include "tables/encode_tables.h"

namespace j2kcuda {

// Along one axis, output i is the sum of weights[tap * outputs + i] times sample firsts[i] + tap.
struct Filter {
  uint64_t firsts;   // They never fall.
  uint64_t weights;  // Floats.
  int32_t taps;
};

// On the host, the output at `column` and `row` of so many `columns` and `rows`.
inline float filter_sample(Workspace frame, const Source& source, const Filter& across, const Filter& down,
                           int column, int row, int columns, int rows) {
  const int left = frame.at<int32_t>(across.firsts)[column];
  const int top = frame.at<int32_t>(down.firsts)[row];
  double sum = 0;
  for (int64_t j = 0; j < down.taps; ++j) {
    double line = 0;
    for (int64_t i = 0; i < across.taps; ++i)
      line += double{frame.at<float>(across.weights)[i * columns + column]} * source.at(left + i, top + j);
    sum += frame.at<float>(down.weights)[j * rows + row] * line;
  }
  return static_cast<float>(sum);
}

}  // namespace j2kcuda
