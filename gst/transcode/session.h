// j2kcudatranscode between start and stop. It frames the input and submits it. Events wait for the frames
// before them.
#pragma once

#include "transcode/input_framer.h"
#include "transcode/presenter.h"
#include "transcode/settings.h"

namespace j2kcuda::gst {

class TranscodeSession : public Session {
 public:
  using Session::Session;

  // For the streaming thread. Each posts its own errors.
  GstFlowReturn take_buffer(Mini<GstBuffer> buffer, const TranscoderSettings& settings);
  bool take_serialized_event(Mini<GstEvent> event);

 private:
  class Frame;

  GstFlowReturn submit_all(std::vector<Mini<GstBuffer>> frames);
  GstFlowReturn submit(Mini<GstBuffer> input, FramePart part);
  [[nodiscard]] TranscodeSettings resolve(Bytes frame, FramePart part) const;
  GstFlowReturn drain();
  void set_input_caps(GstCaps* caps);
  void finish();

  TranscodePlanner planner_{jobs_};
  TranscodePresenter presenter_{*this};
  InputFramer framer_;
  TranscoderSettings settings_;
  ColourHint hint_;
  Window shown_;
  std::optional<Demand> demand_;
  uint64_t submitted_ = 0;
  bool has_had_bytes_ = false;
};

}  // namespace j2kcuda::gst
