// The forward wavelet of the CPU backend, written to follow T.800 F.4.
#include <numeric>
#include <vector>

#include "stages/transform/analysis.h"
#include "stages/transform/line.h"

namespace j2kcuda {
namespace {

void analyse(const Line<int32_t>& line) {
  if (line.length == 1) return line.lift(1, [](int32_t own, int32_t, int32_t) { return 2 * own; });
  line.lift(1, [](int32_t own, int32_t a, int32_t b) { return own - ((a + b) >> 1); });
  line.lift(0, [](int32_t own, int32_t a, int32_t b) { return own + ((a + b + 2) >> 2); });
}

void analyse(const Line<float>& line) {
  if (line.length == 1) return line.lift(1, [](float own, float, float) { return 2 * own; });
  int parity = 1;
  for (const float weight : {kAlpha, kBeta, kGamma, kDelta}) {
    line.lift(parity, [weight](float own, float a, float b) { return own + weight * (a + b); });
    parity ^= 1;
  }
  line.lift(0, [](float own, float, float) { return own / kGain; });
  line.lift(1, [](float own, float, float) { return own * kGain; });
}

template <class Value>
void run_task(Workspace frame, const AnalysisTask& task, bool has_wavelet) {
  const Box& area = task.area;
  if (!has_wavelet) {
    for (int y = area.y0; y < area.y1; ++y) quantise_row<Value>(frame, task, y, 0, 1);
    return;
  }
  const int64_t width = area.x1 - area.x0;
  std::vector<Value> samples;
  samples.reserve(width * (area.y1 - area.y0));
  for (int y = area.y0; y < area.y1; ++y) {
    for (int x = area.x0; x < area.x1; ++x) samples.push_back(analysis_input<Value>(frame, task, x, y));
  }
  analyse(Line<Value>{samples.data(), area.y0, area.y1 - area.y0, width});
  for (int y = area.y0; y < area.y1; ++y) {
    Value* row = &samples[(y - area.y0) * width];
    analyse(Line<Value>{row, area.x0, width, 1});
    for (int x = area.x0; x < area.x1; ++x) {
      const int band = (x & 1) | (y & 1) << 1;
      frame.at<uint32_t>(task.planes[band])[size_t{task.pitch} * (y / 2 - task.y) + x / 2 - task.x] =
          quantise(row[x - area.x0], task.scales[band], task.limits[band]);
    }
  }
}

// Synthesises a single coefficient of a line, without rounding, and sums the squares.
double line_energy(bool reversible, int level, int parity) {
  if (level == 0) return 1;
  const std::vector<double> weights =
      reversible ? std::vector{0.25, -0.5} : std::vector<double>{kDelta, kGamma, kBeta, kAlpha};
  const double gain = reversible ? 1 : kGain;
  std::vector<double> line(32);
  line[16 + parity] = parity == 0 ? gain : 1 / gain;
  for (;;) {
    for (size_t step = 0; step < weights.size(); ++step) {
      Line<double>{line.data(), 0, std::ssize(line), 1}.lift(
          static_cast<int>(step % 2),
          [&](double own, double a, double b) { return own - weights[step] * (a + b); });
    }
    if (--level == 0) return std::inner_product(line.begin(), line.end(), line.begin(), 0.0);
    std::vector<double> finer(2 * line.size());
    for (size_t i = 0; i < line.size(); ++i) finer[2 * i] = gain * line[i];
    line = std::move(finer);
  }
}

}  // namespace

double synthesis_energy(bool reversible, int level, int orientation) {
  return line_energy(reversible, level, orientation & 1) * line_energy(reversible, level, orientation >> 1);
}

void analyse_on_host(Workspace frame) {
  const EncodeTables& tables = encode_tables(frame);
  for (const Table<AnalysisTask>& level : tables.analyses) {
    for (const AnalysisTask& task : std::span(frame[level], level.count)) {
      (tables.reversible ? run_task<int32_t> : run_task<float>)(frame, task, tables.levels > 0);
    }
  }
}

}  // namespace j2kcuda
