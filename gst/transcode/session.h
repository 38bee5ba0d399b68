// j2kcudatranscode between start and stop. The streaming thread frames the input and submits it; a pump
// pushes the results. Events in the stream wait for the frames before them.
#pragma once

#include <atomic>

#include "frame_pump.h"
#include "transcode/input_framer.h"
#include "transcode/presenter.h"
#include "transcode/settings.h"

namespace j2kcuda::gst {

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

  GstFlowReturn submit_all(std::vector<Mini<GstBuffer>> frames);
  GstFlowReturn submit(Mini<GstBuffer> input, FramePart part);
  [[nodiscard]] TranscodeSettings resolve(Bytes frame, FramePart part) const;
  void stamp(TranscodedFrame& frame);
  GstFlowReturn drain();
  void set_input_caps(GstCaps* caps);
  Mini<GstEvent> begin_segment(Mini<GstEvent> event);
  void finish();

  GstElement* const element_;
  const std::shared_ptr<const Backend> backend_;
  TranscodeStream stream_;
  TranscodePresenter presenter_;
  InputFramer framer_;
  TranscoderSettings settings_;
  ColourHint hint_;
  std::optional<Demand> demand_;
  std::atomic<bool> reconsider_ = true;
  std::atomic<size_t> limit_ = 1;
  uint64_t submitted_ = 0;
  bool has_had_bytes_ = false;
  GstClockTime segment_start_ = 0;
  std::optional<uint64_t> untimed_frames_ = 0;  // Of this segment; none once a frame has had a time.
  FramePump pump_{"j2ktranscode"};
};

}  // namespace j2kcuda::gst
