// Turns buffers of any framing into buffers of one frame each.
#pragma once

#include <functional>
#include <optional>

#include "common/framing/buffer_queue.h"

namespace j2kcuda::gst {

constexpr bool goes_on(GstFlowReturn flow) { return flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED; }

// A cut frame is known as such, and given out, when the next starts or at drain. A buffer that holds
// no frame where one should start is given out too, so that it is reported and keeps its place in time.
class FrameAssembler {
 public:
  using Emit = std::function<GstFlowReturn(Mini<GstBuffer>)>;

  explicit FrameAssembler(Emit emit) : emit_(std::move(emit)) {}

  GstFlowReturn feed(Mini<GstBuffer> buffer);
  GstFlowReturn drain() { return emit_frames(true); }
  void clear();

 private:
  GstFlowReturn emit_frames(bool at_end);
  bool seek_frame(bool at_end);
  bool skip_trailing_boxes();

  const Emit emit_;
  BufferQueue bytes_;
  std::optional<FrameFollower> follower_;  // While the bytes start with a frame.
  bool in_junk_ = false;
  bool in_file_ = false;   // Boxes may follow its codestream.
  uint64_t box_left_ = 0;  // Of the one being skipped.
};

}  // namespace j2kcuda::gst
