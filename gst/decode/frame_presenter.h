// Hands finished frames to the base class: sets their caps, reports their damage, and keeps the
// declared latency true.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "decode/frame_in_flight.h"
#include "engine/request.h"
#include "reporting.h"

namespace j2kcuda::gst {

class FramePresenter {
 public:
  explicit FramePresenter(GstVideoDecoder* decoder) : decoder_(decoder) {}

  // For one thread. `limit` is how many frames may be in flight.
  GstFlowReturn present(FrameInFlight& frame, const DecodeResult& result, size_t limit);

  // For that thread, or any while no frame is in flight.
  bool set_caps(const VideoOutput& video);

  // The rest is for any thread.

  // If errors kept every frame from coming out, posts the last of them as fatal.
  GstFlowReturn check_any_output();

  // Whether the base class is negotiating for us, not on a reconfigure event.
  [[nodiscard]] bool is_setting_caps() const { return setting_caps_; }
  [[nodiscard]] FrameCounts counts() const;
  [[nodiscard]] size_t enough_frames() const { return latency_.enough_frames(); }

 private:
  // Posts a warning, or an error once the base class's max-errors in a row is passed.
  GstFlowReturn report(const std::string& text);

  GstVideoDecoder* const decoder_;
  Mini<GstCaps> caps_;
  std::atomic<bool> setting_caps_ = false;
  Latency latency_;

  mutable std::mutex mutex_;
  FrameCounts counts_;
  int errors_in_a_row_ = 0;
  std::string last_error_;
};

}  // namespace j2kcuda::gst
