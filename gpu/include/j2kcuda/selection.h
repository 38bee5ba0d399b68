// Which part of a picture to decode.
#pragma once

#include <cstdint>

namespace j2kcuda {

// A rectangle in full-size pixels, counted from the picture's top left corner and clipped to the
// picture. A width or height of 0 reaches to the picture's edge.
struct Window {
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t width = 0;
  uint32_t height = 0;

  bool operator==(const Window&) const = default;
};

struct Selection {
  uint32_t reduce = 0;      // Resolution levels to discard; each halves the width and the height.
  uint32_t max_layers = 0;  // Quality layers to decode; 0 for all.
  Window window;

  bool operator==(const Selection&) const = default;
};

}  // namespace j2kcuda
