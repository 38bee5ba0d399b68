// A video format's planes as arrays.
#pragma once

#include <vector>

#include "common/handles.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

struct PlaneLayout {
  int64_t rows;
  int64_t columns;
  int64_t channels;
  int64_t bytes;  // Of an unsigned value.

  [[nodiscard]] int64_t row_bytes() const { return columns * channels * bytes; }
  bool operator==(const PlaneLayout&) const = default;
};

// Throws Error for a format whose planes are no arrays of whole pixels.
inline std::vector<PlaneLayout> plane_layouts(const GstVideoInfo& info) {
  const GstVideoFormatInfo* format = info.finfo;
  const bool is_deep = format->depth[0] > 8;
  bool is_plain = format->n_planes > 0 && !GST_VIDEO_FORMAT_INFO_IS_COMPLEX(format) &&
                  !GST_VIDEO_FORMAT_INFO_IS_TILED(format) && !GST_VIDEO_FORMAT_INFO_HAS_PALETTE(format) &&
                  (!is_deep || GST_VIDEO_FORMAT_INFO_IS_LE(format));
  // Three samples of 10 bits share a word.
  const int64_t bytes = !is_deep ? 1
                        : format->n_planes == 1 && format->n_components > 2 && format->pixel_stride[0] == 4
                            ? 4
                            : 2;
  std::vector<PlaneLayout> planes(format->n_planes);
  for (guint c = 0; c < format->n_components; ++c) {
    const PlaneLayout own{GST_VIDEO_INFO_COMP_HEIGHT(&info, c), GST_VIDEO_INFO_COMP_WIDTH(&info, c),
                          format->pixel_stride[c] / bytes, bytes};
    PlaneLayout& plane = planes[format->plane[c]];
    is_plain &= own.channels > 0 && (plane.rows == 0 || plane == own);
    plane = own;
  }
  if (!is_plain)
    fail(StatusCode::kBadArgument, "the planes of ", format->name, " are no arrays of whole pixels");
  return planes;
}

// Whether the format has several planes of one size, with one channel each.
inline bool are_channels(const std::vector<PlaneLayout>& planes) {
  bool are_alike = planes.size() > 1 && planes.front().channels == 1;
  for (const PlaneLayout& plane : planes) are_alike &= plane == planes.front();
  return are_alike;
}

}  // namespace j2kcuda::gst
