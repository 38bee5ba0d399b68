// The decoder's transform stage, the inverse discrete wavelet transform (DWT): subband coefficients in,
// finished samples out. It undoes the quantisation of narrow planes, the wavelet (T.800 annex F), the
// component transform and the level shift (annex G).
#pragma once

#include <cstdint>
#include <span>

#include "runtime/device.h"
#include "runtime/geometry.h"
#include "tables/decode_tables.h"

namespace j2kcuda {

// The interleaved coefficients that the samples of `region` depend on, within `bounds`.
constexpr Rect synthesis_support(const Rect& region, const Rect& bounds, bool reversible) {
  if (region.empty()) return {};
  const int64_t reach = reversible ? 2 : 4;
  return Rect{region.x0 - reach, region.y0 - reach, region.x1 + reach, region.y1 + reach}.intersect(bounds);
}

// A warp produces a strip of a level. Each lane holds four columns, and the outer two lanes only
// serve their neighbours.
constexpr int kStripWidth = 4 * (kWarpSize - 2);

J2K_PORTABLE int strip_origin(const Box& region) { return region.x0 & ~3; }
J2K_PORTABLE int strip_columns(const Box& region) {
  return (region.x1 - strip_origin(region) + kStripWidth - 1) / kStripWidth;
}

// Each strip repeats up to eight rows of work to start its filters, so tall strips are cheaper, but
// a small level needs short ones to spread over the device.
inline uint16_t choose_strip_height(const Rect& region) {
  const int64_t area = region.area();
  return area >= 1 << 22 ? 128 : area >= 1 << 20 ? 64 : area > 1 << 18 ? 32 : area > 1 << 16 ? 16 : 8;
}

inline uint32_t count_strips(const LevelTask& task) {
  return static_cast<uint32_t>(strip_columns(task.region) *
                               ceil_div(task.region.y1 - task.region.y0, task.strip_height));
}

// Runs a frame's level and store tasks in host memory.
void synthesize_on_host(Workspace frame);

// The same for a batch on the device. `tables` are host copies of the frames' tables.
void launch_synthesis(const Batch& batch, std::span<const DecodeTables* const> tables, CudaStream stream);

}  // namespace j2kcuda
