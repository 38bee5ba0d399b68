// The raw video that comes into cudatensorconvert and cudaimagestats.
#pragma once

#include <gst/base/gstaggregator.h>

#include "backend.h"
#include "engine/raw_input.h"
#include "image/reduction.h"

namespace j2kcuda::gst {

// Naming the carrier keeps every bit. X'Y'Z' is not among the components that they name, so it comes raw only
// if the decoder's xyz-output says so.
Mini<GstCaps> readable_video_caps();

// Drops the structures with CUDAMemory.
Mini<GstCaps> in_system_memory(Mini<GstCaps> caps);

// What a pad's caps say.
struct VideoInput {
  // Null if they are not those of video that can be read.
  static std::shared_ptr<const VideoInput> from(GstCaps* caps);

  GstVideoInfo info;
  RawFormat format;
  Reduction reduction;
  double peak_luminance = 0;
};

// A frame that is mapped for the engine, on the device if it lies in the backend's context.
class MappedFrame {
 public:
  // Throws Error.
  MappedFrame(const Backend& backend, const VideoInput& input, GstBuffer* buffer, uint64_t max_pixels);
  MappedFrame(const MappedFrame&) = delete;
  MappedFrame& operator=(const MappedFrame&) = delete;
  ~MappedFrame() { gst_video_frame_unmap(&map_); }

  RawFrame frame;

 private:
  GstVideoFrame map_{};
};

// The base class turns gap events into these.
inline bool is_gap(GstBuffer* buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

// None if it has no timestamp, or lies outside the pad's segment.
GstClockTime running_time_of(GstAggregatorPad* pad, GstBuffer* buffer);

}  // namespace j2kcuda::gst
