// Turns buffers of JPEG or JPEG 2000, in any framing, into buffers of one picture each.
#pragma once

#include <vector>

#include "common/framing/frame_assembler.h"
#include "formats/jpeg/framing.h"

namespace j2kcuda::gst {

class InputFramer {
 public:
  using Pictures = std::vector<Mini<GstBuffer>>;

  // Without caps, the first buffer says which of the two it is.
  void set_caps(const GstCaps* caps);
  // Each returns the pictures that have ended.
  Pictures feed(Mini<GstBuffer> buffer);
  Pictures drain();
  void clear();

  // Whether two pictures in a buffer are the fields of a frame.
  [[nodiscard]] bool is_interlaced() const { return is_interlaced_; }

 private:
  void feed_jpeg(Mini<GstBuffer> buffer, bool starts_picture);
  void end_picture();
  void forget_bytes();
  Pictures pair_fields(Pictures pictures);

  std::optional<bool> is_jpeg_;
  bool buffers_end_frames_ = false;
  bool is_interlaced_ = false;
  Structure caps_;
  std::optional<bool> has_lone_fields_;  // As the first sample shows.
  Mini<GstBuffer> first_field_;
  Pictures ended_;
  FrameAssembler assembler_{[this](Mini<GstBuffer> picture) {
                              ended_.push_back(std::move(picture));
                              return GST_FLOW_OK;
                            },
                            FrameAssembler::LateBoxes::kAwaited};
  BufferQueue jpeg_bytes_;
  std::optional<JpegFollower> follower_;  // While those bytes start with a picture.
  uint32_t attachments_left_ = 0;
  bool last_started_picture_ = false;
};

}  // namespace j2kcuda::gst
