// Counts the frames that never arrived, from the gaps that they leave in time.
#pragma once

#include <atomic>
#include <cmath>
#include <utility>

#include "common/handles.h"

namespace j2kcuda::gst {

// For the streaming thread.
class LossCounter {
 public:
  explicit LossCounter(std::atomic<uint64_t>& lost) : lost_(lost) {}

  // 0 if the caps have no frame rate, as behind RTP. The period is then learnt, and a gap counts only
  // beside a discontinuity, since the rate may vary.
  void set_period(GstClockTime period) { stated_period_ = static_cast<double>(period); }

  // At a new segment.
  void restart() { last_time_ = GST_CLOCK_TIME_NONE; }

  void note(GstBuffer* frame) {
    if (GST_BUFFER_FLAG_IS_SET(frame, GST_VIDEO_BUFFER_FLAG_MULTIPLE_VIEW) &&
        !GST_BUFFER_FLAG_IS_SET(frame, GST_VIDEO_BUFFER_FLAG_FIRST_IN_BUNDLE))
      return;
    const GstClockTime time = GST_BUFFER_PTS(frame);
    const GstClockTime last = std::exchange(last_time_, time);
    const bool is_discontinuous = GST_BUFFER_IS_DISCONT(frame);
    const bool follows_discontinuity = std::exchange(was_discontinuous_, is_discontinuous);
    const bool follows_loss = std::exchange(has_just_lost_, false);
    if (!GST_CLOCK_TIME_IS_VALID(time) || !GST_CLOCK_TIME_IS_VALID(last) || time < last) return;
    const auto step = static_cast<double>(time - last);
    if (stated_period_ == 0 && !is_discontinuous && !follows_discontinuity) {
      learnt_period_ += (step - learnt_period_) / static_cast<double>(std::min(++steps_, kLearningSteps));
      return;
    }
    const double period = stated_period_ > 0 ? stated_period_ : learnt_period_;
    if (period < 1) return;
    const int64_t missing = std::llround(step / period) - 1;
    // A depayloader gives a frame whose end was lost the time of the next, which is then no loss.
    if (missing > 0 || follows_loss) lost_ += missing;
    has_just_lost_ = missing > 0;
  }

 private:
  static constexpr uint64_t kLearningSteps = 64;

  double stated_period_ = 0;
  double learnt_period_ = 0;
  uint64_t steps_ = 0;
  GstClockTime last_time_ = GST_CLOCK_TIME_NONE;
  bool was_discontinuous_ = false;
  bool has_just_lost_ = false;
  std::atomic<uint64_t>& lost_;
};

}  // namespace j2kcuda::gst
