// j2kcudatranscode between start and stop. The streaming thread frames the input and submits it; a pump
// pushes the results. Events in the stream wait for the frames before them.
#pragma once

#include <atomic>

#include "frame_pump.h"
#include "reporting.h"
#include "transcode/caps.h"
#include "transcode/input_framer.h"
#include "transcode/settings.h"

namespace j2kcuda::gst {

// Queries read it from any thread, with or without a session.
struct DeclaredLatency {
  std::atomic<GstClockTime> least = 0;
  std::atomic<GstClockTime> most = 0;
};

class TranscodeSession {
 public:
  struct Owner {
    GstElement* element;
    DeclaredLatency& latency;
  };

  TranscodeSession(const Owner* owner, std::shared_ptr<const Backend> backend, uint64_t memory_cap);

  // For the streaming thread. Each posts its own errors.
  GstFlowReturn take_buffer(Mini<GstBuffer> buffer, const TranscoderSettings& settings);
  bool take_serialized_event(Mini<GstEvent> event);

  // For any thread.
  void begin_flush();
  void reconsider_output();
  FramePump& pump() { return pump_; }
  [[nodiscard]] Structure statistics() const;

 private:
  class Frame;

  GstFlowReturn submit(Mini<GstBuffer> input);
  [[nodiscard]] TranscodeSettings resolve(Bytes frame) const;
  void stamp(Frame& frame);
  GstFlowReturn drain();
  void set_input_caps(GstCaps* caps);
  void finish(GstFlowReturn flow);

  // For the pump's thread, or for the streaming thread while the pump is empty.
  GstFlowReturn present(Frame& frame);
  GstFlowReturn refuse(const Frame& frame);
  GstFlowReturn announce(const CodedDescription& description);
  void release_held_events();

  GstElement* const element_;
  DeclaredLatency& declared_latency_;
  const Object<GstPad> sink_;
  const Object<GstPad> source_;
  const std::shared_ptr<const Backend> backend_;
  TranscodeStream stream_;
  InputFramer framer_;
  TranscoderSettings settings_;
  std::optional<Demand> demand_;
  std::atomic<bool> reconsider_ = true;
  std::atomic<size_t> limit_ = 1;
  uint64_t submitted_ = 0;
  bool has_had_bytes_ = false;
  std::optional<uint64_t> untimed_frames_ = 0;  // Of this segment; none once a frame has had a time.

  // These change only while the pump is empty.
  Mini<GstCaps> input_caps_;
  ColourHint hint_;
  GstVideoInfo timing_{};
  GstClockTime segment_start_ = 0;

  std::vector<Mini<GstEvent>> held_events_;  // Those that must not precede the first caps.
  std::optional<CodedDescription> announced_;
  std::string last_note_;
  Latency latency_;
  std::atomic<uint64_t> frames_ = 0;
  std::atomic<uint64_t> errors_ = 0;
  FramePump pump_{"j2ktranscode"};
};

}  // namespace j2kcuda::gst
