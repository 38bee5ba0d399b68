// The raw video that comes into cudatensorconvert and cudaimagestats.
#pragma once

#include <gst/base/gstaggregator.h>

#include "common/element/processor.h"
#include "common/element/source_meta.h"
#include "jobs/tensor/raw_input.h"
#include "stages/tensor/reduction.h"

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

  Mini<GstCaps> caps;
  GstVideoInfo info;
  RawFormat format;
  Reduction reduction;
  double peak_luminance = 0;

  // Whether the frame's samples are signed ones that the decoder has only raised by half their range.
  [[nodiscard]] bool was_signed(const SourceMeta& source) const {
    return source.signed_depth == format.place(0).depth;
  }
};

// A picture from such a pad, mapped for the engine.
struct InputPicture {
  // Throws Error.
  InputPicture(const Processor& processor, const VideoInput& input, GstBuffer* buffer, uint64_t max_pixels);

  MappedFrame map;
  RawFrame frame;
};

// The base class turns gap events into these.
inline bool is_gap(GstBuffer* buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

// None if it has no timestamp, or lies outside the pad's segment.
GstClockTime running_time_of(GstAggregatorPad* pad, GstBuffer* buffer);

}  // namespace j2kcuda::gst
