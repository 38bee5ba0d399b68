// What a frame's caps say that it is, as GStreamer itself reads them.
#pragma once

#include <gst/video/video.h>

#include <stdexcept>

#include "support/conversion_reference.h"

namespace j2kcuda::test {

inline VideoKind kind_of(const GstCaps* caps) {
  GstVideoInfo info;
  if (!gst_video_info_from_caps(&info, caps)) throw std::runtime_error("the caps are not those of video");
  const GstVideoColorimetry& colorimetry = info.colorimetry;
  return {GST_VIDEO_INFO_IS_YUV(&info) ? ColourModel::kYcbcr : ColourModel::kRgb,
          {static_cast<int>(gst_video_color_primaries_to_iso(colorimetry.primaries)),
           static_cast<int>(gst_video_transfer_function_to_iso(colorimetry.transfer)),
           static_cast<int>(gst_video_color_matrix_to_iso(colorimetry.matrix)),
           colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255},
          {(info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED) != 0,
           (info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED) != 0},
          static_cast<int>(GST_VIDEO_INFO_COMP_DEPTH(&info, 0)),
          1 << GST_VIDEO_FORMAT_INFO_W_SUB(info.finfo, 1),
          1 << GST_VIDEO_FORMAT_INFO_H_SUB(info.finfo, 1)};
}

// The largest difference in the three colours, in code values of 8 bits, rounded up.
inline int64_t error_at_8_bits(Image image, const Image& expected) {
  image.resize(3);
  const int64_t error = peak_error(image, expected);
  return error == INT64_MAX ? error : ceil_shift(error, expected[0].depth - 8);
}

}  // namespace j2kcuda::test
