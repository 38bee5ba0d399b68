#include "stages/tensor/integer_estimate.h"

#include <algorithm>
#include <limits>

namespace j2kcuda {
namespace {

// A float's bits grow in step with its value up to here, through the subnormal numbers and one octave more.
constexpr int kLinearBits = 24;
constexpr int kMostFractionBits = 16;

double largest_rounding_error(double magnitude) {
  return std::exp2(std::floor(std::log2(magnitude)) - std::numeric_limits<float>::digits);
}

// How far the estimate's clamped sum may be from that of the map, which has the same scale.
double largest_error(const IntegerEstimate& estimate, const ChannelMap<double>& map, const int (&depths)[3]) {
  constexpr double kOfDoublePrecision = 1e-12;
  double error = std::abs(estimate.offset - map.offset) + kOfDoublePrecision * (1 + std::abs(map.offset));
  double low = map.offset;
  double high = map.offset;
  for (int i = 0; i < 3; ++i) {
    if (map.weights[i] == 0) continue;
    const double largest = std::exp2(depths[i]) - 1;
    (map.weights[i] < 0 ? low : high) += map.weights[i] * largest;
    error += largest *
             (std::abs(estimate.weights[i] - map.weights[i]) + kOfDoublePrecision * std::abs(map.weights[i]));
    // The last sum's rounding counts only below 1, where it is not clamped.
    const bool is_last = std::all_of(map.weights + i + 1, map.weights + 3, [](double w) { return w == 0; });
    error += largest_rounding_error(is_last ? std::nextafter(1.0F, 0.0F) : std::max(-low, high) + error);
  }
  return error;
}

}  // namespace

IntegerEstimate estimate_integers(const ChannelMap<double>& map, const int (&depths)[3]) {
  const auto least = static_cast<uint32_t>(round_to_int(map.least));
  const auto most = static_cast<uint32_t>(round_to_int(map.most));
  const int fraction_bits = std::min(kLinearBits - width_of(most), kMostFractionBits);
  const double span = larger(most - least, 1U);
  const ChannelMap<double> unit{{map.weights[0] / span, map.weights[1] / span, map.weights[2] / span},
                                (map.offset - least) / span};
  const auto single = [](double value) { return static_cast<float>(value); };
  IntegerEstimate estimate{{single(unit.weights[0]), single(unit.weights[1]), single(unit.weights[2])},
                           single(unit.offset)};
  // In the fixed point's units. The true number lies between the estimate and two margins below it.
  const double margin =
      std::ceil(std::ldexp(span * largest_error(estimate, unit, depths), fraction_bits) + 0.5);
  const uint32_t half = 1U << (fraction_bits - 1);
  if (!(margin < half)) return {.doubt = UINT16_MAX};  // Always in doubt, also after an overflow.
  estimate.span = float_of((most - least) << fraction_bits);
  estimate.base = float_of((least << fraction_bits) + half + static_cast<uint32_t>(margin));
  estimate.shift = kMostFractionBits - fraction_bits;
  estimate.doubt = 2 * static_cast<uint32_t>(margin) << estimate.shift;
  return estimate;
}

}  // namespace j2kcuda
