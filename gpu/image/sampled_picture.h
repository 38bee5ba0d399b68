// Raw video as the tensor and statistics stages read it.
#pragma once

#include "runtime/encode_tables.h"

namespace j2kcuda {

constexpr int kMaxChannels = 4;

struct SampledPicture {
  int32_t width;
  int32_t height;
  int32_t count;  // Grey, or three colours and perhaps alpha; 0 for no picture.
  int32_t chroma_shift_x;
  int32_t chroma_shift_y;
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
};

}  // namespace j2kcuda
