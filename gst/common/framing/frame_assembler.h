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

  // Nothing marks the end of a JP2 file, so the boxes behind its codestream can only be waited for.
  enum class LateBoxes {
    kIfThere,  // A file ends with any buffer that ends between its boxes, unless that has the size of a
               // disk's block.
    kAwaited,  // It does so only with a timed buffer.
  };

  explicit FrameAssembler(Emit emit, LateBoxes late_boxes = LateBoxes::kIfThere)
      : emit_(std::move(emit)), late_boxes_(late_boxes) {}

  GstFlowReturn feed(Mini<GstBuffer> buffer);
  GstFlowReturn drain() { return emit_frames(true); }
  void clear();

 private:
  GstFlowReturn emit_frames(bool at_end);
  GstFlowReturn seek_frame(bool at_end);
  bool skip_trailing_boxes();

  const Emit emit_;
  const LateBoxes late_boxes_;
  bool may_end_file_ = false;  // The last buffer may.
  BufferQueue bytes_;
  std::optional<FrameFollower> follower_;  // While the bytes start with a frame.
  bool in_junk_ = false;
  bool has_given_junk_ = false;  // Since the last frame.
  bool in_file_ = false;         // Boxes may follow its codestream.
  uint64_t box_left_ = 0;        // Of the one being skipped.
};

}  // namespace j2kcuda::gst
