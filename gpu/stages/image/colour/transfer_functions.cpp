#include "stages/image/colour/transfer_functions.h"

#include <algorithm>
#include <cmath>

#include "stages/image/colour/light.h"
#include "tables/picture.h"

namespace j2kcuda {
namespace {

double light_to_pq(double light) {
  const double raised = std::pow(light, pq::kM1);
  return std::pow((pq::kC1 + pq::kC2 * raised) / (1 + pq::kC3 * raised), pq::kM2);
}

}  // namespace

std::optional<double> display_gamma(int transfer) {
  switch (transfer) {
    case Signal::kTransferBt709:
    case 6:
    case 7:
    case 11:
    case 12:
    case 14:
    case 15: return 2.4;
    case 4: return 2.2;
    case 5: return 2.8;
    case 8: return 1;
    case Signal::kTransferCinema: return 2.6;
    case Signal::kTransferGamma18: return 1.8;
    case Signal::kTransferGamma20: return 2;
    case Signal::kTransferAdobe: return 563 / 256.0;
    default: return std::nullopt;
  }
}

bool is_known_transfer(int transfer) {
  return display_gamma(transfer) || transfer == Signal::kUnspecified || transfer == Signal::kTransferSrgb ||
         Signal{.transfer = transfer}.is_hdr();
}

double to_light(int transfer, double signal) {
  if (const std::optional<double> gamma = display_gamma(transfer)) return std::pow(signal, *gamma);
  if (transfer == Signal::kTransferPq) {
    const double root = std::pow(signal, 1 / pq::kM2);
    return std::pow(std::max(root - pq::kC1, 0.0) / (pq::kC2 - pq::kC3 * root), 1 / pq::kM1);
  }
  if (transfer == Signal::kTransferHlg)
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - hlg::kC) / hlg::kA) + hlg::kB) / 12;
  return signal <= 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4);
}

double tone_map(double light, double source_peak, double target_peak) {
  if (source_peak <= target_peak || light >= source_peak) return std::min(light, target_peak);
  const double span = light_to_pq(source_peak / kPqPeak);
  const double top = light_to_pq(target_peak / kPqPeak) / span;
  const double knee = 1.5 * top - 0.5;
  const double t = (light_to_pq(light / kPqPeak) / span - knee) / (1 - knee);
  if (t <= 0) return light;
  // A Hermite spline, which leaves the knee with a slope of 1 and arrives level.
  const double mapped = knee + (top - knee) * t * t * (3 - 2 * t) + (1 - knee) * t * (1 - t) * (1 - t);
  return kPqPeak * to_light(Signal::kTransferPq, mapped * span);
}

}  // namespace j2kcuda
