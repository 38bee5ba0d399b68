// Colour conversions in double precision, from the standards' published matrices.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "support/image.h"

namespace j2kcuda::test {

constexpr int kCinema2k = 3;  // Rsiz.

using Triple = std::array<double, 3>;

// Takes each pixel's code values, with chroma repeated, to new ones, which are clamped and rounded.
template <class Convert>
Image map_pixels(const Image& image, int depth, Convert convert) {
  Image mapped(3, make_plane(image[0].width, image[0].height, depth));
  for (int y = 0; y < image[0].height; ++y) {
    for (int x = 0; x < image[0].width; ++x) {
      Triple values{};
      for (int c = 0; c < 3; ++c) {
        values[c] = image[c].at(image[c].width < image[0].width ? x / 2 : x,
                                image[c].height < image[0].height ? y / 2 : y);
      }
      values = convert(values);
      for (int c = 0; c < 3; ++c)
        mapped[c].at(x, y) =
            static_cast<int32_t>(std::lround(std::clamp(values[c], 0.0, (1 << depth) - 1.0)));
    }
  }
  return mapped;
}

enum class Screen { kSrgb, kBt709, kDisplayP3 };

// From 12-bit X'Y'Z' (SMPTE ST 428-1).
inline Image cinema_to_screen(const Image& image, Screen screen, int depth) {
  constexpr std::array<Triple, 3> kToBt709{{{3.24096994, -1.53738318, -0.49861076},
                                            {-0.96924364, 1.87596750, 0.04155506},
                                            {0.05563008, -0.20397696, 1.05697151}}};
  constexpr std::array<Triple, 3> kToP3{{{2.49349691, -0.93138362, -0.40271078},
                                         {-0.82948897, 1.76266406, 0.02362469},
                                         {0.03584583, -0.07617239, 0.95688452}}};
  return map_pixels(image, depth, [&](Triple xyz) {
    for (double& value : xyz) value = std::pow(value / 4095, 2.6) * 52.37 / 48;
    Triple rgb{};
    for (int c = 0; c < 3; ++c) {
      const Triple& row = (screen == Screen::kDisplayP3 ? kToP3 : kToBt709)[c];
      const double light = std::clamp(row[0] * xyz[0] + row[1] * xyz[1] + row[2] * xyz[2], 0.0, 1.0);
      const double root = std::pow(light, 1 / 2.4);
      rgb[c] = ((1 << depth) - 1) * (screen == Screen::kBt709 ? root
                                     : light <= 0.0031308     ? 12.92 * light
                                                              : 1.055 * root - 0.055);
    }
    return rgb;
  });
}

}  // namespace j2kcuda::test
