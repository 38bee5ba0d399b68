// Rectangles on the standard's grids, and the rounding that maps one grid to another.
#pragma once

#include <algorithm>
#include <cstdint>

namespace j2kcuda {

constexpr int64_t ceil_div(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }
constexpr int64_t ceil_shift(int64_t value, int shift) {
  return (value + (int64_t{1} << shift) - 1) >> shift;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Holds x0 <= x < x1 and y0 <= y < y1.
struct Rect {
  int64_t x0 = 0;
  int64_t y0 = 0;
  int64_t x1 = 0;
  int64_t y1 = 0;

  [[nodiscard]] constexpr int64_t width() const { return std::max<int64_t>(x1 - x0, 0); }
  [[nodiscard]] constexpr int64_t height() const { return std::max<int64_t>(y1 - y0, 0); }
  [[nodiscard]] constexpr int64_t area() const { return width() * height(); }
  [[nodiscard]] constexpr bool empty() const { return x1 <= x0 || y1 <= y0; }
  bool operator==(const Rect&) const = default;

  [[nodiscard]] constexpr Rect intersect(const Rect& other) const {
    return {std::max(x0, other.x0), std::max(y0, other.y0), std::min(x1, other.x1), std::min(y1, other.y1)};
  }

  // The smallest rectangle that holds both.
  [[nodiscard]] constexpr Rect unite(const Rect& other) const {
    if (empty()) return other;
    if (other.empty()) return *this;
    return {std::min(x0, other.x0), std::min(y0, other.y0), std::max(x1, other.x1), std::max(y1, other.y1)};
  }

  // The samples of a grid that keeps every dx-th column and dy-th row (T.800 B-12).
  [[nodiscard]] constexpr Rect subsample(int64_t dx, int64_t dy) const {
    return {ceil_div(x0, dx), ceil_div(y0, dy), ceil_div(x1, dx), ceil_div(y1, dy)};
  }

  // The same area after discarding resolution levels (B-14).
  [[nodiscard]] constexpr Rect reduce(int levels) const {
    return {ceil_shift(x0, levels), ceil_shift(y0, levels), ceil_shift(x1, levels), ceil_shift(y1, levels)};
  }

  // What one wavelet level puts in a subband (B-15). Bit 0 of `orientation` is set for the
  // horizontally high-pass bands and bit 1 for the vertically high-pass ones.
  [[nodiscard]] constexpr Rect subband(int orientation) const {
    const int64_t left = orientation & 1;
    const int64_t up = orientation >> 1;
    return Rect{x0 - left, y0 - up, x1 - left, y1 - up}.reduce(1);
  }

  // The cells of a power-of-two partition, anchored at the origin, that the rectangle touches.
  [[nodiscard]] constexpr Rect cells(int width_log2, int height_log2) const {
    if (empty()) return {};
    return {x0 >> width_log2, y0 >> height_log2, ceil_shift(x1, width_log2), ceil_shift(y1, height_log2)};
  }

  // The samples that a range of such cells covers.
  [[nodiscard]] constexpr Rect samples(int width_log2, int height_log2) const {
    return {x0 << width_log2, y0 << height_log2, x1 << width_log2, y1 << height_log2};
  }
};

}  // namespace j2kcuda
