// Where a pixel's samples lie in memory.
#pragma once

#include <optional>
#include <vector>

#include "tables/picture.h"

namespace j2kcuda {

struct SamplePlace {
  int plane = 0;
  int offset = 0;  // Bytes from the start of a row to its first sample.
  int step = 1;    // Bytes from one sample to the next.
  int depth = 8;
  int shift = 0;  // Bits below the value in its word.
  int dx = 1;
  int dy = 1;

  bool operator==(const SamplePlace&) const = default;
};

struct PixelFormat {
  ColourModel model = ColourModel::kRgb;  // Grey, RGB or YCbCr.
  Signal signal;                          // Its matrix and range count.
  int bytes = 1;                          // Of a sample's little-endian word.
  // One or three. Grey may have three: the second and third are then filled with the middle value.
  std::vector<SamplePlace> colours;
  std::optional<SamplePlace> alpha;  // Or padding, which is filled as opaque alpha is.
  bool alpha_is_padding = false;

  bool operator==(const PixelFormat&) const = default;
};

// Which of a frame's rows a picture has.
enum class Scan { kProgressive, kInterlaced, kTopField, kBottomField };

// Of raw video. Chroma may be halved across, or both ways.
struct RawFormat {
  int width = 0;
  int height = 0;
  PixelFormat pixels;
  Siting siting;
  Scan scan = Scan::kProgressive;

  // Grey has one, even where its format fills three planes.
  [[nodiscard]] int colours() const { return pixels.model == ColourModel::kGrey ? 1 : 3; }
  [[nodiscard]] int components() const {
    return colours() + (pixels.alpha && !pixels.alpha_is_padding ? 1 : 0);
  }
  [[nodiscard]] const SamplePlace& place(int component) const {
    return component < colours() ? pixels.colours[component] : *pixels.alpha;
  }
};

// Three planes of 16-bit words with no subsampling, and perhaps a fourth for alpha.
inline PixelFormat planar_format(ColourModel model, const Signal& signal, bool has_alpha, int depth) {
  PixelFormat format{model, signal, 2, {{0, 0, 2, depth}, {1, 0, 2, depth}, {2, 0, 2, depth}}};
  if (has_alpha) format.alpha = {3, 0, 2, depth};
  return format;
}

// Grey or RGB with the channels of a pixel side by side, alpha last, at the full range of 8 or 16 bits.
inline PixelFormat interleaved_format(ColourModel model, bool has_alpha, int depth) {
  PixelFormat format;
  format.model = model;
  format.bytes = depth / 8;
  const int colours = model == ColourModel::kGrey ? 1 : 3;
  const int step = (colours + (has_alpha ? 1 : 0)) * format.bytes;
  for (int c = 0; c < colours; ++c) format.colours.push_back({0, c * format.bytes, step, depth});
  if (has_alpha) format.alpha = {0, colours * format.bytes, step, depth};
  return format;
}

}  // namespace j2kcuda
