#include "image/resampling.h"

#include <algorithm>
#include <cmath>

#include "image/tensor.h"
#include "runtime/geometry.h"

namespace j2kcuda {

FilterWeights weigh_pixels(const Axis& axis, Interpolation interpolation) {
  const int64_t begin = axis.crop_begin - axis.phase;
  const int64_t least = std::clamp<int64_t>(ceil_shift(begin, axis.levels), 0, axis.pixels - 1);
  const int64_t most =
      std::clamp<int64_t>((begin + axis.crop_length - 1) >> axis.levels, least, axis.pixels - 1);
  const double spacing = std::exp2(axis.levels);
  const double ratio = static_cast<double>(axis.crop_length) / axis.outputs / spacing;
  const double reach = interpolation == Interpolation::kAntialias ? std::max(ratio, 1.0) : 1;
  const bool takes_one = interpolation == Interpolation::kNearest || (ratio == 1 && axis.levels == 0);

  FilterWeights filter;
  filter.taps = takes_one ? 1 : static_cast<int>(std::min<int64_t>(std::ceil(2 * reach), most - least + 1));
  filter.weights.resize(static_cast<size_t>(filter.taps) * axis.outputs, 1);
  for (int64_t i = 0; i < axis.outputs; ++i) {
    const double in_crop = static_cast<double>((2 * i + 1) * axis.crop_length) / (2.0 * axis.outputs) - 0.5;
    const double centre = std::clamp<double>((begin + in_crop) / spacing, least, most);
    const auto first = std::clamp<int64_t>(
        takes_one ? std::floor(centre + 0.5) : std::floor(centre - reach) + 1, least, most + 1 - filter.taps);
    filter.firsts.push_back(static_cast<int32_t>(first));
    const auto weight = [&](int tap) { return std::max(1 - std::abs(first + tap - centre) / reach, 0.0); };
    double total = 0;
    for (int tap = 0; tap < filter.taps; ++tap) total += weight(tap);
    for (int tap = 0; tap < filter.taps; ++tap)
      filter.weights[int64_t{tap} * axis.outputs + i] = static_cast<float>(weight(tap) / total);
  }
  return filter;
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
