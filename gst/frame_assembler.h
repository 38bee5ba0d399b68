// Turns buffers of any framing into buffers of one frame each.
#pragma once

#include <gst/base/gstadapter.h>

#include <deque>
#include <functional>
#include <optional>

#include "codestream/framing.h"
#include "handles.h"

namespace j2kcuda::gst {

// A buffer that holds exactly one frame passes without a copy. A cut frame is known as such, and
// given out, when the next starts or at drain.
class FrameAssembler final : private ByteSource {
 public:
  using Emit = std::function<GstFlowReturn(Mini<GstBuffer>)>;

  // `on_junk` is told of buffers that hold no frame where one should start.
  FrameAssembler(Emit emit, std::function<void()> on_junk);

  GstFlowReturn feed(Mini<GstBuffer> buffer);
  GstFlowReturn drain() { return emit_frames(true); }
  void clear();

 private:
  // What an input buffer says of the frame that starts with it.
  struct Mark {
    uint64_t position;
    GstClockTime pts;
    GstClockTime dts;
    GstClockTime duration;
    guint flags;
  };

  [[nodiscard]] size_t size() const override { return gst_adapter_available(adapter_.get()); }
  void read(size_t offset, std::span<uint8_t> out) const override {
    gst_adapter_copy(adapter_.get(), out.data(), offset, out.size());
  }

  GstFlowReturn emit_frames(bool at_end);
  bool seek_frame(bool at_end);
  Mini<GstBuffer> take_frame(size_t length);
  void advance(size_t bytes);

  const Emit emit_;
  const std::function<void()> on_junk_;
  GlibObject<GstAdapter> adapter_;
  std::deque<Mark> marks_;
  uint64_t position_ = 0;                  // Of the adapter's first byte.
  std::optional<FrameFollower> follower_;  // While the adapter starts with a frame.
  bool in_junk_ = false;
};

}  // namespace j2kcuda::gst
