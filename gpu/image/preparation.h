// The step before the wavelet for input that cannot be coded as it lies: v210, and colours that
// must become cinema X'Y'Z'.
#pragma once

#include <span>

#include "image/convert_cell.h"
#include "image/pixel_format.h"
#include "runtime/device.h"
#include "runtime/encode_tables.h"

namespace j2kcuda {

// Six pixels take four words of three samples each, in the order Cb Y Cr Y.
J2K_PORTABLE int32_t v210_sample(const Source& source, int component, int x, int y) {
  const int index = component == 0 ? 2 * x + 1 : 4 * x + 2 * (component - 1);
  return static_cast<int32_t>(reinterpret_cast<const uint32_t*>(source.data + y * source.pitch)[index / 3] >>
                                  (10 * (index % 3)) &
                              1023);
}

J2K_PORTABLE void to_cinema_codes(const Preparation& preparation, int32_t (&codes)[3]) {
  float light[3];
  for (int c = 0; c < 3; ++c) {
    const float* row = preparation.to_rgb[c];
    const float value =
        clamp_to(row[0] * codes[0] + row[1] * codes[1] + row[2] * codes[2] + row[3], 0.0F, 1.0F);
    light[c] = preparation.gamma != 0 ? power(value, preparation.gamma)
               : value <= 0.04045F    ? value / 12.92F
                                      : power((value + 0.055F) / 1.055F, 2.4F);
  }
  for (int c = 0; c < 3; ++c) {
    const float* row = preparation.to_xyz[c];
    codes[c] = round_to_int(
        4095 *
        power(clamp_to(row[0] * light[0] + row[1] * light[1] + row[2] * light[2], 0.0F, 1.0F), 1 / 2.6F));
  }
}

J2K_PORTABLE void prepare_pixel(Workspace frame, const Preparation& preparation, int x, int y) {
  int32_t codes[3];
  for (int c = 0; c < 3; ++c) {
    const int column = c == 0 ? x : x / preparation.chroma_dx;
    const int row = c == 0 ? y : y / preparation.chroma_dy;
    codes[c] = preparation.is_v210 ? v210_sample(preparation.inputs[c], c, column, row)
                                   : preparation.inputs[c].at(column, row);
  }
  if (preparation.to_cinema) to_cinema_codes(preparation, codes);
  for (int c = 0; c < 3; ++c) {
    const int step = c == 0 || preparation.to_cinema ? 1 : preparation.chroma_dx;
    if (x % step == 0)
      frame.at<uint16_t>(preparation.planes[c])[size_t{preparation.pitch} * y + x / step] =
          static_cast<uint16_t>(codes[c]);
  }
}

// Sets the colour fields. Throws kBadArgument for a signal that has no plain mapping to cinema.
void set_cinema_conversion(const PixelFormat& format, Preparation& preparation);

void prepare_on_host(Workspace frame);
void launch_preparation(const Batch& batch, std::span<const EncodeTables* const> tables, CudaStream stream);

}  // namespace j2kcuda
