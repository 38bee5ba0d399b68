// Makes JPEG files of pictures.
#pragma once

#include <memory>

#include "formats/jpeg/library.h"
#include "support/oracles.h"

namespace j2kcuda::test {

struct JpegCoding {
  Size luma{2, 2};
  int quality = 85;
  bool progressive = false;
  bool arithmetic = false;
  int restart_interval = 0;
  J_COLOR_SPACE space = JCS_YCbCr;  // For three components.
  bool optimised = false;
};

inline Blob interleave(const Image& image) {
  Blob pixels;
  for (size_t i = 0; i < image[0].samples.size(); ++i) {
    for (const Plane& plane : image) pixels.push_back(static_cast<uint8_t>(plane.samples[i]));
  }
  return pixels;
}

// By libjpeg alone.
inline Blob make_jpeg(const Image& image, const JpegCoding& coding = {}) {
  Blob pixels = interleave(image);
  JpegSession<jpeg_compress_struct> jpeg;
  jpeg.info.image_width = image[0].width;
  jpeg.info.image_height = image[0].height;
  jpeg.info.input_components = static_cast<int>(image.size());
  jpeg.info.in_color_space = image.size() == 1 ? JCS_GRAYSCALE : image.size() == 3 ? JCS_RGB : JCS_CMYK;
  uint8_t* bytes = nullptr;
  unsigned long size = 0;
  jpeg.call([&] {
    jpeg_set_defaults(&jpeg.info);
    if (image.size() == 3) jpeg_set_colorspace(&jpeg.info, coding.space);
    jpeg_set_quality(&jpeg.info, coding.quality, FALSE);
    jpeg.info.comp_info[0].h_samp_factor = coding.luma.width;
    jpeg.info.comp_info[0].v_samp_factor = coding.luma.height;
    jpeg.info.arith_code = coding.arithmetic;
    jpeg.info.optimize_coding = coding.optimised;
    jpeg.info.restart_interval = coding.restart_interval;
    if (coding.progressive) jpeg_simple_progression(&jpeg.info);
    jpeg_mem_dest(&jpeg.info, &bytes, &size);
    jpeg_start_compress(&jpeg.info, TRUE);
    for (int y = 0; y < image[0].height; ++y) {
      JSAMPROW row = &pixels[image.size() * image[0].width * y];
      jpeg_write_scanlines(&jpeg.info, &row, 1);
    }
    jpeg_finish_compress(&jpeg.info);
  });
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(bytes, std::free);
  return {bytes, bytes + size};
}

}  // namespace j2kcuda::test
