// The mask or the reference of cudaimagestats: finds its picture for each of the main pad's.
#pragma once

#include <optional>

#include "inference/raw_video.h"

namespace j2kcuda::gst {

// The running times that a picture is shown for. Unknown if it lacks a timestamp or a duration.
struct Interval {
  static std::optional<Interval> of(GstAggregatorPad* pad, GstBuffer* buffer);

  GstClockTime begin;
  GstClockTime end;
};

class SideInput {
 public:
  // One that `always_holds` keeps its nearest picture where its stream has none. Another does so only if
  // its stream is a single picture.
  explicit SideInput(bool always_holds) : always_holds_(always_holds) {}

  // Drops pictures that are over by `time`. Returns false if the pad's next must be waited for.
  bool catch_up(GstAggregatorPad* pad, std::optional<Interval> time);

  // The picture for that time, or the next one where either has no times. Null if there is none.
  std::shared_ptr<const InputPicture> take(GstAggregatorPad* pad, std::optional<Interval> time,
                                           const Processor& processor, uint64_t max_pixels);

  void flush();

  std::shared_ptr<const VideoInput> video;

 private:
  void hold(Mini<GstBuffer> buffer);

  const bool always_holds_;
  uint64_t pictures_ = 0;
  Mini<GstBuffer> held_;
  std::shared_ptr<const VideoInput> held_video_;
  std::shared_ptr<const InputPicture> mapped_;
};

}  // namespace j2kcuda::gst
