// Turns an element's input, of any framing, into frames of one codestream, two fields or several stripes.
#pragma once

#include <vector>

#include "common/framing/frame_assembler.h"
#include "common/framing/frame_shape.h"

namespace j2kcuda::gst {

struct CodedFrame {
  Arrangement arrangement = Arrangement::kWhole;
  std::vector<Mini<GstBuffer>> parts;  // The first has the frame's time and flags.
  size_t missing_parts = 0;
};

// For the streaming thread.
class FrameGatherer {
 public:
  using Emit = std::function<GstFlowReturn(CodedFrame)>;
  enum class Stripes { kGathered, kLeftApart };

  FrameGatherer(Stripes stripes, Emit emit,
                FrameAssembler::LateBoxes late_boxes = FrameAssembler::LateBoxes::kIfThere);
  FrameGatherer(const FrameGatherer&) = delete;
  FrameGatherer& operator=(const FrameGatherer&) = delete;

  // With a field order, codestreams are taken as fields even if the caps know of none.
  GstFlowReturn feed(Mini<GstBuffer> buffer, GstVideoFieldOrder forced_order = GST_VIDEO_FIELD_ORDER_UNKNOWN);

  // Before the element handles the event. Frames that it ends are given out.
  GstFlowReturn note_event(GstEvent* event);

  // Null until there have been caps.
  [[nodiscard]] const GstStructure* caps() const { return caps_.get(); }

 private:
  GstFlowReturn add(Mini<GstBuffer> codestream);
  [[nodiscard]] Arrangement arrangement_of(GstBuffer* codestream) const;
  [[nodiscard]] bool is_of_later_frame(GstBuffer* codestream) const;
  [[nodiscard]] size_t expected_parts() const;
  GstFlowReturn emit_pending();
  GstFlowReturn drain();

  const Stripes stripes_;
  const Emit emit_;
  FrameAssembler assembler_;
  Structure caps_;
  // What the caps say. Looking a field up takes a lock.
  bool buffers_end_frames_ = false;
  bool is_striped_ = false;
  bool may_hold_fields_ = false;
  GstVideoFieldOrder forced_order_ = GST_VIDEO_FIELD_ORDER_UNKNOWN;
  CodedFrame pending_;
  bool parts_share_times_ = false;  // As in the last complete frame.
};

}  // namespace j2kcuda::gst
