// Reads GStreamer's video frames as plain samples.
#pragma once

#include <gst/app/app.h>
#include <gst/video/video.h>

#include <stdexcept>

#include "common/handles.h"
#include "support/image.h"

namespace j2kcuda::test {

using gst::Mini;
using gst::Object;

// A plane for each of the format's components. Device memory is downloaded by its own allocator.
inline Image read_frame(GstBuffer* buffer, const GstCaps* caps) {
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(&info, caps) || !gst_video_frame_map(&frame, &info, buffer, GST_MAP_READ)) {
    throw std::runtime_error("the frame cannot be mapped");
  }
  // In the carrier format the samples are the top bits, and grey has one plane that counts.
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  int carried_depth = 0;
  if (GST_VIDEO_INFO_FORMAT(&info) == GST_VIDEO_FORMAT_Y444_16LE)
    gst_structure_get_int(fields, "j2k-depth", &carried_depth);
  const bool is_grey = gst::string_field(fields, "j2k-components") == "gray";
  const bool is_packed = GST_VIDEO_INFO_FORMAT(&info) == GST_VIDEO_FORMAT_RGB10A2_LE;
  Image image;
  for (int c = 0; c < (is_grey ? 1 : static_cast<int>(GST_VIDEO_INFO_N_COMPONENTS(&info))); ++c) {
    const int depth =
        carried_depth != 0 ? carried_depth : static_cast<int>(GST_VIDEO_INFO_COMP_DEPTH(&info, c));
    const int shift = carried_depth != 0 ? 16 - depth
                      : is_packed        ? 10 * c
                                         : static_cast<int>(info.finfo->shift[c]);
    const int bytes = is_packed ? 4 : GST_VIDEO_INFO_COMP_DEPTH(&info, c) > 8 ? 2 : 1;
    // GStreamer 1.22 misplaces Cr in P010 and P016.
    const guint8* first = c == 2 && info.finfo->n_planes == 2 ? GST_VIDEO_FRAME_COMP_DATA(&frame, 1) + bytes
                                                              : GST_VIDEO_FRAME_COMP_DATA(&frame, c);
    Plane& plane = image.emplace_back(
        make_plane(GST_VIDEO_INFO_COMP_WIDTH(&info, c), GST_VIDEO_INFO_COMP_HEIGHT(&info, c), depth));
    for (int64_t y = 0; y < plane.height; ++y) {
      const guint8* row = first + y * GST_VIDEO_FRAME_COMP_STRIDE(&frame, c);
      for (int64_t x = 0; x < plane.width; ++x) {
        uint32_t word = 0;
        memcpy(&word, row + x * GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, c), bytes);
        plane.at(x, y) = static_cast<int32_t>(word >> shift & (is_packed ? (1U << depth) - 1 : ~0U));
      }
    }
  }
  gst_video_frame_unmap(&frame);
  return image;
}

inline Blob bytes_of(GstBuffer* buffer) {
  Blob bytes(gst_buffer_get_size(buffer));
  gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
  return bytes;
}

inline uint64_t statistic(GstElement* decoder, const char* name) {
  GstStructure* structure = nullptr;
  g_object_get(decoder, "stats", &structure, nullptr);
  const gst::Structure stats(structure);
  guint64 value = 0;
  if (!gst_structure_get_uint64(structure, name, &value))
    throw std::runtime_error(std::string("stats has no ") + name);
  return value;
}

}  // namespace j2kcuda::test
