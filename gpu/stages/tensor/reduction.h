// Where the pixels of a picture that was decoded with fewer wavelet levels lie in the full one.
#pragma once

#include "runtime/geometry.h"

namespace j2kcuda {

// The pixels left are those of `full` whose coordinates are multiples of 2 to the power of `levels`.
struct Reduction {
  Rect full;
  int levels = 0;

  // The same picture, moved as near to the origin as keeps those pixels.
  [[nodiscard]] constexpr Reduction near_origin() const {
    const int64_t x = full.x0 % (int64_t{1} << levels);
    const int64_t y = full.y0 % (int64_t{1} << levels);
    return {{x, y, x + full.width(), y + full.height()}, levels};
  }
};

}  // namespace j2kcuda
