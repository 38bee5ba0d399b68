// The encoder's transform stage, the forward discrete wavelet transform (DWT): samples in, quantised subband
// coefficients out.
#pragma once

#include <span>
#include <type_traits>

#include "stages/transform/samples.h"
#include "stages/transform/synthesis.h"
#include "tables/encode_tables.h"

namespace j2kcuda {

// One output of the forward component transform (T.800 G.2.1 and G.3.1).
J2K_PORTABLE int32_t mix_components(int output, int32_t red, int32_t green, int32_t blue) {
  return output == 0 ? (red + 2 * green + blue) >> 2 : (output == 1 ? blue : red) - green;
}

J2K_PORTABLE float mix_components(int output, float red, float green, float blue) {
  return (output == 0   ? 0.299F
          : output == 1 ? -0.168736F
                        : 0.5F) *
             red +
         (output == 0   ? 0.587F
          : output == 1 ? -0.331264F
                        : -0.418688F) *
             green +
         (output == 0   ? 0.114F
          : output == 1 ? 0.5F
                        : -0.081312F) *
             blue;
}

J2K_PORTABLE bool is_mixed(const EncodeTables& tables, const AnalysisTask& task) {
  return tables.component_transform && task.component >= 0 && task.component < 3;
}

// What a task reads at a place in its area.
template <class Value>
J2K_PORTABLE Value analysis_input(Workspace frame, const AnalysisTask& task, int x, int y) {
  if (task.component < 0)
    return frame.at<Value>(task.input)[size_t{task.input_pitch} * (y - task.input_y) + x - task.input_x];
  const EncodeTables& tables = encode_tables(frame);
  const auto centred = [&](int c) {
    const Source& source = frame[tables.sources][c];
    return static_cast<Value>(source.at(x, y) - (1 << (source.depth - 1)));
  };
  return is_mixed(tables, task) ? mix_components(task.component, centred(0), centred(1), centred(2))
                                : centred(task.component);
}

// What a plane holds for a coefficient: quantised with a dead zone (E-1), unless the limit is 0.
J2K_PORTABLE uint32_t quantise(int32_t value, float, int32_t) { return static_cast<uint32_t>(value); }
J2K_PORTABLE uint32_t quantise(float value, float scale, int32_t limit) {
  return limit == 0 ? bits_of(value * scale)
                    : static_cast<uint32_t>(clamp_to(static_cast<int32_t>(value * scale), -limit, limit));
}

// Does every `step`-th sample of a row, from `first`, of a task that has no wavelet.
template <class Value>
J2K_PORTABLE void quantise_row(Workspace frame, const AnalysisTask& task, int y, int first, int step) {
  for (int x = task.area.x0 + first; x < task.area.x1; x += step) {
    frame.at<uint32_t>(task.planes[0])[size_t{task.pitch} * (y - task.y) + x - task.x] =
        quantise(analysis_input<Value>(frame, task, x, y), task.scales[0], task.limits[0]);
  }
}

// What an error of 1 in a subband's coefficient adds to the picture's squared error. Level 1 is the finest.
double synthesis_energy(bool reversible, int level, int orientation);

void analyse_on_host(Workspace frame);
void launch_analysis(const Batch& batch, std::span<const EncodeTables* const> tables, CudaStream stream);

}  // namespace j2kcuda
