#include "stages/image/resampling.h"

#include <algorithm>
#include <cmath>

#include "runtime/geometry.h"
#include "stages/image/sampled_picture.h"

namespace j2kcuda {
namespace {

// A triangle that reaches so far from each output's centre, over the samples from `least` to `most`. With no
// reach an output is the nearest sample.
template <class CentreOf>
FilterWeights weigh_around(CentreOf centre_of, double reach, int64_t least, int64_t most, int outputs) {
  FilterWeights filter;
  filter.taps = static_cast<int>(std::clamp<int64_t>(std::ceil(2 * reach), 1, most - least + 1));
  filter.weights.resize(static_cast<size_t>(filter.taps) * outputs, 1);
  for (int64_t i = 0; i < outputs; ++i) {
    const double centre = std::clamp<double>(centre_of(i), least, most);
    const auto first =
        std::clamp<int64_t>(reach == 0 ? std::floor(centre + 0.5) : std::floor(centre - reach) + 1, least,
                            most + 1 - filter.taps);
    filter.firsts.push_back(static_cast<int32_t>(first));
    if (reach == 0) continue;
    const auto weight = [&](int tap) { return std::max(1 - std::abs(first + tap - centre) / reach, 0.0); };
    double total = 0;
    for (int tap = 0; tap < filter.taps; ++tap) total += weight(tap);
    for (int tap = 0; tap < filter.taps; ++tap)
      filter.weights[int64_t{tap} * outputs + i] = static_cast<float>(weight(tap) / total);
  }
  return filter;
}

double reach_of(Interpolation interpolation, double step) {
  if (interpolation == Interpolation::kNearest) return 0;
  return interpolation == Interpolation::kAntialias ? std::max(step, 1.0) : 1;
}

}  // namespace

FilterWeights weigh_pixels(const Axis& axis, Interpolation interpolation) {
  const int64_t begin = axis.crop_begin - axis.phase;
  const int64_t least = std::clamp<int64_t>(ceil_shift(begin, axis.levels), 0, axis.pixels - 1);
  const int64_t most =
      std::clamp<int64_t>((begin + axis.crop_length - 1) >> axis.levels, least, axis.pixels - 1);
  const double spacing = std::exp2(axis.levels);
  const double ratio = static_cast<double>(axis.crop_length) / axis.outputs / spacing;
  const auto centre_of = [&](int64_t i) {
    const double in_crop = static_cast<double>((2 * i + 1) * axis.crop_length) / (2.0 * axis.outputs) - 0.5;
    return (begin + in_crop) / spacing;
  };
  return weigh_around(centre_of, ratio == 1 && axis.levels == 0 ? 0 : reach_of(interpolation, ratio), least,
                      most, axis.outputs);
}

FilterWeights weigh_samples(double first, double step, int samples, int outputs,
                            Interpolation interpolation) {
  const bool is_copy = step == 1 && first == std::floor(first);
  return weigh_around([&](int64_t i) { return first + i * step; },
                      is_copy ? 0 : reach_of(interpolation, step), 0, samples - 1, outputs);
}

FilterWeights weigh_chroma(const FilterWeights& luma, int pixels, float site) {
  const int samples = (pixels + 1) / 2;
  const size_t outputs = luma.firsts.size();
  FilterWeights filter;
  filter.taps = std::min(luma.taps / 2 + 2, samples);
  filter.weights.resize(filter.taps * outputs);
  for (size_t i = 0; i < outputs; ++i) {
    const int first = std::clamp((luma.firsts[i] - 1) / 2, 0, samples - filter.taps);
    filter.firsts.push_back(first);
    for (int tap = 0; tap < luma.taps; ++tap) {
      const int pixel = luma.firsts[i] + tap;
      const int neighbour = std::clamp(pixel / 2 + 2 * (pixel % 2) - 1, 0, samples - 1);
      const float weight = luma.weights[tap * outputs + i];
      const float share = chroma_neighbour_weight(pixel, site);
      filter.weights[(pixel / 2 - first) * outputs + i] += weight * (1 - share);
      filter.weights[(neighbour - first) * outputs + i] += weight * share;
    }
  }
  return filter;
}

}  // namespace j2kcuda
