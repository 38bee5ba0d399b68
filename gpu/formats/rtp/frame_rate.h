// Frame rates, which RTP gives only as a decimal in SDP or by its timestamps.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "formats/rtp/payload.h"

namespace j2kcuda::rtp {

using FrameRate = std::pair<int, int>;  // Frames, in so many seconds.
constexpr FrameRate kUnknownRate{0, 1};

// The nearest whole rate, or one of those slowed by 1000/1001, if it is within that share of the number.
inline FrameRate nearest_rate(double rate, double tolerance) {
  if (!(rate >= 0.01 && rate <= 1000)) return kUnknownRate;
  const auto whole = static_cast<int>(std::lround(rate));
  const double slowed = whole / 1.001;
  if (std::min(std::abs(rate - whole), std::abs(rate - slowed)) > rate * tolerance)
    return {static_cast<int>(std::lround(rate * 100)), 100};
  return std::abs(rate - whole) <= std::abs(rate - slowed) ? FrameRate{whole, 1}
                                                           : FrameRate{whole * 1000, 1001};
}

// From the timestamps of some frames, between which others may be missing. Unknown if they are uneven.
inline FrameRate rate_of_stamps(std::span<const uint32_t> stamps) {
  uint32_t least = UINT32_MAX;
  for (size_t i = 1; i < stamps.size(); ++i) least = std::min(least, stamps[i] - stamps[i - 1]);
  if (stamps.size() < 2 || least == 0) return kUnknownRate;
  const double span = stamps.back() - stamps.front();
  const double periods = std::round(span / least);
  // Each timestamp is rounded to a tick.
  if (periods < 1 || std::abs(span / periods - least) > 2) return kUnknownRate;
  return nearest_rate(kClockRate * periods / span, 2 / span);
}

}  // namespace j2kcuda::rtp
