// Turns buffers of JPEG or JPEG 2000, in any framing, into buffers of one frame each.
#pragma once

#include "codestream/jpeg_framing.h"
#include "frame_assembler.h"

namespace j2kcuda::gst {

class InputFramer {
 public:
  explicit InputFramer(const FrameAssembler::Emit& emit) : emit_(emit), assembler_(emit) {}

  // Without caps, the first buffer says which of the two it is.
  void set_caps(const GstCaps* caps);
  GstFlowReturn feed(Mini<GstBuffer> buffer);
  GstFlowReturn drain();
  void clear();

 private:
  GstFlowReturn feed_jpeg(Mini<GstBuffer> buffer, bool starts_frame);

  const FrameAssembler::Emit emit_;
  std::optional<bool> is_jpeg_;
  bool buffers_end_frames_ = false;
  FrameAssembler assembler_;
  BufferQueue jpeg_bytes_;
  std::optional<JpegFollower> follower_;  // While those bytes start with a frame.
};

}  // namespace j2kcuda::gst
