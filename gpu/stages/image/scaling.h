// Where the pixels of a scaled picture lie in its source.
#pragma once

#include <bit>
#include <cmath>

#include "runtime/geometry.h"

namespace j2kcuda {

// Along one axis, output pixel i is centred on the source's position `origin + i * step`.
struct Spacing {
  double origin = 0;
  double step = 1;

  [[nodiscard]] double at(double output) const { return origin + output * step; }
};

struct Scaling {
  Rect content;  // In the output. The rest of that is black.
  Spacing across;
  Spacing down;

  // The edges of `source` go to those of `content`.
  static Scaling of(const Rect& source, const Rect& content) {
    const auto spacing = [](int64_t from, int64_t length, int64_t to, int64_t outputs) {
      const double step = static_cast<double>(length) / static_cast<double>(outputs);
      return Spacing{static_cast<double>(from) - 0.5 + (0.5 - static_cast<double>(to)) * step, step};
    };
    return {content, spacing(source.x0, source.width(), content.x0, content.width()),
            spacing(source.y0, source.height(), content.y0, content.height())};
  }

  // For a field or a stripe: every `row_step`-th row of the output and of the source, each from a first one.
  [[nodiscard]] Scaling of_rows(int64_t first_output, int64_t first_source, int row_step) const {
    const auto row = [&](int64_t y) { return ceil_div(std::max<int64_t>(y - first_output, 0), row_step); };
    const double origin = down.at(static_cast<double>(first_output)) - static_cast<double>(first_source);
    return {
        {content.x0, row(content.y0), content.x1, row(content.y1)}, across, {origin / row_step, down.step}};
  }

  // For a source that starts at `x`, `y` and not at 0, and of which so many wavelet levels are then left out.
  [[nodiscard]] Scaling reduced(int64_t x, int64_t y, int levels) const {
    const auto spacing = [levels](const Spacing& full, int64_t start) {
      return Spacing{std::ldexp(full.origin + static_cast<double>(start), -levels),
                     std::ldexp(full.step, -levels)};
    };
    return {content, spacing(across, x), spacing(down, y)};
  }
};

// How often a picture can be halved and still have a pixel for each of a scaled one's.
inline uint32_t spare_levels(const Rect& picture, const Rect& scaled) {
  const int64_t ratio = std::min(picture.width() / scaled.width(), picture.height() / scaled.height());
  return std::bit_width(static_cast<uint64_t>(ratio / 2));
}

}  // namespace j2kcuda
