// Which part of a picture a training item shows.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "runtime/geometry.h"

namespace j2kcuda::arrays {

// With neither of these a crop is the whole picture.
struct CropRule {
  // A size in pixels. It shrinks, with its shape kept, for a picture that is too small.
  uint32_t width = 0;
  uint32_t height = 0;
  // Or a range of shares of the picture's area. The shape is then from 3:4 to 4:3, where that fits.
  double least_area = 0;
  double most_area = 0;
};

// Numbers from 0 up to 1, which a seed fixes on every platform.
class Draws {
 public:
  explicit Draws(uint64_t seed) : engine_(seed) {}
  double next() { return std::ldexp(static_cast<double>(engine_() >> 11), -53); }

 private:
  std::linear_congruential_engine<uint64_t, 6364136223846793005, 1442695040888963407, 0> engine_;
};

inline Rect choose_crop(const CropRule& rule, int64_t picture_width, int64_t picture_height, Draws& draws) {
  const auto most_width = static_cast<double>(picture_width);
  const auto most_height = static_cast<double>(picture_height);
  double width = rule.width != 0 ? rule.width : most_width;
  double height = rule.height != 0 ? rule.height : most_height;
  if (rule.most_area > 0) {
    const double area = most_width * most_height * std::lerp(rule.least_area, rule.most_area, draws.next());
    const double shape = std::pow(4.0 / 3, 2 * draws.next() - 1);
    width = std::min(std::max(std::sqrt(area * shape), area / most_height), most_width);
    height = area / width;
  }
  const double shrink = std::min({most_width / width, most_height / height, 1.0});
  const int64_t columns = std::clamp<int64_t>(std::llround(width * shrink), 1, picture_width);
  const int64_t rows = std::clamp<int64_t>(std::llround(height * shrink), 1, picture_height);
  const auto place = [&](int64_t room) {
    return static_cast<int64_t>(draws.next() * static_cast<double>(room + 1));
  };
  const int64_t x = place(picture_width - columns);
  const int64_t y = place(picture_height - rows);
  return {x, y, x + columns, y + rows};
}

}  // namespace j2kcuda::arrays
