// Hands finished frames to the base class: sets their caps, reports their damage, and keeps the
// declared latency true.
#pragma once

#include "common/element/session.h"
#include "decode/frame_in_flight.h"

namespace j2kcuda::gst {

class FramePresenter {
 public:
  explicit FramePresenter(Session& session)
      : session_(session), decoder_(GST_VIDEO_DECODER(session.element)) {}

  // For one thread.
  GstFlowReturn present(FrameInFlight& frame, const JobResult& result);

  // For that thread, or any while no frame is in flight.
  bool set_caps(const VideoOutput& video);

  // For any thread. Whether the base class is negotiating for us, not on a reconfigure event.
  [[nodiscard]] bool is_setting_caps() const { return setting_caps_; }

 private:
  // Posts a warning, or an error once the base class's max-errors in a row is passed.
  GstFlowReturn report(const std::string& text);

  Session& session_;
  GstVideoDecoder* const decoder_;
  Mini<GstCaps> caps_;
  std::atomic<bool> setting_caps_ = false;
  int orientation_ = kUpright;
  int errors_in_a_row_ = 0;
};

}  // namespace j2kcuda::gst
