// The vertical half of a resampling filter, on runs of samples.
#pragma once

#include "stages/image/filter.h"
#include "stages/image/sample_runs.cuh"

namespace j2kcuda {

// Makes the run at `x` of kRows outputs from `row` on, of `rows` in all. Past those it repeats the last.
template <int kRows>
J2K_DEVICE Pack<Pack<float, kRun>, kRows> filter_down(Workspace frame, const Filter& down,
                                                      const Source& source, int columns, int x, int row,
                                                      int rows) {
  int tops[kRows];
  const float* weights[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    const int output = r == 0 ? row : min(row + r, rows - 1);
    tops[r] = frame.at<int32_t>(down.firsts)[output];
    weights[r] = frame.at<float>(down.weights) + output;
  }
  Pack<Pack<float, kRun>, kRows> sums{};
  with_step(source, x + kRun <= columns, [&](auto step) {
#pragma unroll 4 / kRows
    for (int tap = 0; tap < down.taps; ++tap) {
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        uint32_t samples[kRun];
        read_run(step, source, columns, x, tops[r] + tap, samples);
#pragma unroll
        for (int i = 0; i < kRun; ++i)
          sums.values[r].values[i] += weights[r][int64_t{tap} * rows] * to_float(samples[i]);
      }
    }
  });
  return sums;
}

}  // namespace j2kcuda
