// PNG and JPEG may give the ratio of their resolutions alone. JP2 has no way to.
#pragma once

#include <array>

namespace j2kcuda {

// In pixels per metre. Pixels that are not square get the 72 lines to an inch that viewers assume anyway.
inline std::array<double, 2> resolution_of_ratio(double across, double down) {
  constexpr double kUsual = 72 / 0.0254;
  if (across == down || across <= 0 || down <= 0) return {};
  return {kUsual * across / down, kUsual};
}

}  // namespace j2kcuda
