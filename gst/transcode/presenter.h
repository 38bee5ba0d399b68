// Gives j2kcudatranscode's results to its source pad: caps, buffers, messages and latency.
#pragma once

#include <atomic>

#include "backend.h"
#include "reporting.h"
#include "transcode/caps.h"

namespace j2kcuda::gst {

// GStreamer's own macros for this mix two enumerations, which C++20 deprecates.
inline bool event_is(const GstEvent* event, GstEventTypeFlags flag) {
  return (gst_event_type_get_flags(event->type) & flag) != 0;
}

// Queries read it from any thread, with or without a session.
struct DeclaredLatency {
  std::atomic<GstClockTime> least = 0;
  std::atomic<GstClockTime> most = 0;
};

// Of a frame whose buffer held two fields, both are transcoded and joined again, or for JPEG only the first.
enum class FramePart { kWhole, kFirstField, kSecondField, kOnlyField };

struct TranscodedFrame {
  Mini<GstBuffer> input;
  FramePart part = FramePart::kWhole;
  uint64_t number = 0;
  bool strict = true;
  GstClockTime time = GST_CLOCK_TIME_NONE;
  GstClockTime duration = GST_CLOCK_TIME_NONE;
  TranscodeResult result;
};

// For the pump's thread, or for the streaming thread while the pump is empty. It posts its own errors.
class TranscodePresenter {
 public:
  TranscodePresenter(GstElement* element, std::shared_ptr<const Backend> backend, DeclaredLatency& latency);

  void set_input_caps(GstCaps* caps);
  // `limit` is how many frames may be in flight.
  GstFlowReturn present(const TranscodedFrame& frame, size_t limit);

  // Holds the event back if it must follow caps, and there are none yet.
  bool forward(Mini<GstEvent> event);
  void release_held_events();
  void flush();

  [[nodiscard]] GstPad* pad() const { return source_.get(); }
  [[nodiscard]] const GstCaps* input_caps() const { return input_caps_.get(); }
  [[nodiscard]] const GstVideoInfo& timing() const { return timing_; }
  // For any thread.
  [[nodiscard]] FrameCounts counts() const { return {frames_, errors_}; }
  [[nodiscard]] size_t enough_frames() const { return latency_.enough_frames(); }

 private:
  GstFlowReturn refuse(const TranscodedFrame& frame);
  void warn_of(const TranscodedFrame& frame);
  GstFlowReturn announce(const OutputShape& shape);
  [[nodiscard]] Mini<GstBuffer> make_buffer(const TranscodedFrame& frame) const;

  GstElement* const element_;
  const Object<GstPad> source_;
  const std::shared_ptr<const Backend> backend_;
  DeclaredLatency& declared_latency_;
  Mini<GstCaps> input_caps_;
  GstVideoInfo timing_{};
  std::vector<Mini<GstEvent>> held_events_;
  Mini<GstBuffer> first_field_;
  std::optional<OutputShape> announced_;
  std::string last_note_;
  Assumptions assumptions_;
  Latency latency_;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<uint64_t> errors_ = 0;
};

}  // namespace j2kcuda::gst
