// Gives j2kcudatranscode's results to its source pad: caps, buffers, messages and latency.
#pragma once

#include "common/element/session.h"
#include "common/framing/timed_source_pad.h"
#include "transcode/caps.h"

namespace j2kcuda::gst {

// Of a frame whose buffer held two fields, both are transcoded and joined again, or for JPEG only the first.
enum class FramePart { kWhole, kFirstField, kSecondField, kOnlyField };

struct TranscodedFrame {
  Mini<GstBuffer> input;
  FramePart part = FramePart::kWhole;
  uint64_t number = 0;
  bool strict = true;
  TranscodeResult result;
};

// For the pump's thread, or for the streaming thread while the pump is empty. It posts its own errors.
class TranscodePresenter {
 public:
  explicit TranscodePresenter(Session& session)
      : source(session.element), session_(session), element_(session.element) {}

  void set_input_caps(GstCaps* caps);
  GstFlowReturn present(const TranscodedFrame& frame);
  void flush() { first_field_.reset(); }

  [[nodiscard]] const GstCaps* input_caps() const { return input_caps_.get(); }
  [[nodiscard]] const GstVideoInfo& timing() const { return timing_; }

  TimedSourcePad source;

 private:
  GstFlowReturn refuse(const TranscodedFrame& frame);
  void warn_of(const TranscodedFrame& frame);
  GstFlowReturn announce(const OutputShape& shape);
  [[nodiscard]] Mini<GstBuffer> make_buffer(const TranscodedFrame& frame) const;

  Session& session_;
  GstElement* const element_;
  Mini<GstCaps> input_caps_;
  GstVideoInfo timing_{.fps_d = 1};
  TimedSourcePad::Timing when_{};  // Of the frame at hand.
  Mini<GstBuffer> first_field_;
  std::optional<OutputShape> announced_;
  int orientation_ = kUpright;
  std::string last_note_;
  Assumptions assumptions_;
};

}  // namespace j2kcuda::gst
