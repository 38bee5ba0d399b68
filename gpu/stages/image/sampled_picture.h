// Raw video as the conversion, tensor and statistics stages read it.
#pragma once

#include <optional>

#include "tables/encode_tables.h"

namespace j2kcuda {

constexpr int kMaxChannels = 4;

constexpr int kRowAlignment = 16;

// A pixel takes its own chroma sample and this much of a neighbour: the one before if its position is
// even, else the one after. `site` is how far a chroma sample lies past its first pixel.
J2K_PORTABLE float chroma_neighbour_weight(int position, float site) {
  return 0.5F * (position % 2 == 0 ? site : 1 - site);
}

constexpr float site_of(bool is_cosited) { return is_cosited ? 0 : 0.5F; }

// Those weights, by the parity of the position. They are multiples of an eighth, and 0 to repeat chroma.
struct ChromaBlend {
  float across[2];
  float down[2];
  // By the parities of y and x, a byte for each chroma sample around a pixel, in 64ths: the left and the
  // right one of its own row, then those of the neighbouring row.
  alignas(8) uint32_t bytes[2][2];

  // Chroma is repeated along an axis that has no site.
  static ChromaBlend of(std::optional<float> site_x, std::optional<float> site_y) {
    ChromaBlend blend{};
    for (int i = 0; i < 4; ++i) {
      const int x = i % 2;
      const int y = i / 2;
      blend.across[x] = site_x ? chroma_neighbour_weight(x, *site_x) : 0;
      blend.down[y] = site_y ? chroma_neighbour_weight(y, *site_y) : 0;
      const auto beside = static_cast<uint32_t>(8 * blend.across[x]);
      const auto other_row = static_cast<uint32_t>(8 * blend.down[y]);
      const uint32_t left = x == 0 ? beside : 8 - beside;
      const uint32_t row = left | (8 - left) << 8;
      blend.bytes[y][x] = row * (8 - other_row) | row * other_row << 16;
    }
    return blend;
  }
};

struct SampledPicture {
  int32_t width;
  int32_t height;
  int32_t count;  // Grey, or three colours and perhaps alpha; 0 for no picture.
  int32_t chroma_shift_x;
  int32_t chroma_shift_y;
  int32_t last_chroma_row;  // A field may have one fewer than it needs.
  ChromaBlend blend;
  Source components[kMaxChannels];

  static J2K_PORTABLE bool is_chroma(int component) { return component == 1 || component == 2; }
  [[nodiscard]] J2K_PORTABLE int shift_x(int component) const {
    return is_chroma(component) ? chroma_shift_x : 0;
  }
  [[nodiscard]] J2K_PORTABLE int shift_y(int component) const {
    return is_chroma(component) ? chroma_shift_y : 0;
  }
  [[nodiscard]] J2K_PORTABLE int columns(int component) const {
    return ((width - 1) >> shift_x(component)) + 1;
  }
  [[nodiscard]] J2K_PORTABLE int rows(int component) const {
    return ((height - 1) >> shift_y(component)) + 1;
  }

  // The two rows of chroma that a row of 4:2:0 takes a part of.
  [[nodiscard]] J2K_PORTABLE int own_chroma_row(int y) const {
    return y >> 1 < last_chroma_row ? y >> 1 : last_chroma_row;
  }
  [[nodiscard]] J2K_PORTABLE int neighbouring_chroma_row(int y) const {
    return clamp_to((y >> 1) + 2 * (y & 1) - 1, 0, last_chroma_row);
  }
};

J2K_PORTABLE int offset_in_pixel(const Source& source) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(source.data) % kRowAlignment);
}

// The bytes from one sample to the next; 0 for rows that must be read sample by sample.
J2K_PORTABLE int wide_step(const Source& source) {
  const bool is_aligned = source.pitch % kRowAlignment == 0 && source.pitch >> 32 == 0 &&
                          offset_in_pixel(source) + source.bytes <= source.step;
  return is_aligned ? source.step : 0;
}

// The steps of the first colour and of the others, and how those are subsampled.
J2K_PORTABLE constexpr int packing(int first, int other, int shift_x, int shift_y) {
  return first | other << 5 | shift_x << 10 | shift_y << 11;
}

// 0 if the components do not share one. Steps of over 2 mean one plane, and a longer step for the chroma
// means that it has one, with Cb first.
inline int packing_of(const SampledPicture& picture) {
  if (picture.count < 3) return 0;
  const Source* sources = picture.components;
  const auto share_plane = [&](int a, int b) {
    return sources[a].data - offset_in_pixel(sources[a]) == sources[b].data - offset_in_pixel(sources[b]) &&
           sources[a].pitch == sources[b].pitch;
  };
  const int first = wide_step(sources[0]);
  const int other = wide_step(sources[1]);
  if (other != wide_step(sources[2]) || (picture.count == 4 && first != wide_step(sources[3])) ||
      (first > 2 && !(share_plane(0, 1) && share_plane(0, 2))) ||
      (other > first && !(share_plane(1, 2) && sources[1].data < sources[2].data)))
    return 0;
  return packing(first, other, picture.chroma_shift_x, picture.chroma_shift_y);
}

}  // namespace j2kcuda
