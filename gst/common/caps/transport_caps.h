// What RTP and MPEG-TS say of a stream's pictures, put into the caps of coded frames.
#pragma once

#include "common/caps/coded_caps.h"
#include "common/caps/video_formats.h"

namespace j2kcuda::gst {

inline void write_signal(const Signal& signal, GstStructure* caps) {
  if (signal.primaries == Signal::kPrimariesXyz) {
    gst_structure_set(caps, kComponentsField, G_TYPE_STRING, "xyz", nullptr);
  } else {
    gst_structure_set(caps, "colorimetry", G_TYPE_STRING, colorimetry_name(signal).c_str(), nullptr);
  }
}

// For frames of two codestreams. Without an order they are the segments of a progressive picture.
inline void write_fields(GstVideoFieldOrder order, GstStructure* caps) {
  const bool is_interlaced = order != GST_VIDEO_FIELD_ORDER_UNKNOWN;
  gst_structure_set(caps, "fields", G_TYPE_INT, 2, "interlace-mode", G_TYPE_STRING,
                    is_interlaced ? "interleaved" : "progressive", nullptr);
  if (is_interlaced)
    gst_structure_set(caps, "field-order", G_TYPE_STRING, gst_video_field_order_to_string(order), nullptr);
}

// 0/1 if the caps have none.
inline std::pair<int, int> frame_rate_of(const GstStructure* caps) {
  std::pair rate{0, 1};
  if (caps != nullptr) gst_structure_get_fraction(caps, "framerate", &rate.first, &rate.second);
  return rate;
}

}  // namespace j2kcuda::gst
