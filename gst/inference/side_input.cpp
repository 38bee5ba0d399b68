#include "inference/side_input.h"

namespace j2kcuda::gst {
namespace {

// Comparing with the middle of a frame allows for timestamps that containers have rounded.
GstClockTime middle(const Interval& time) { return time.begin + (time.end - time.begin) / 2; }

}  // namespace

std::optional<Interval> Interval::of(GstAggregatorPad* pad, GstBuffer* buffer) {
  const GstClockTime begin = running_time_of(pad, buffer);
  if (!GST_CLOCK_TIME_IS_VALID(begin) || !GST_BUFFER_DURATION_IS_VALID(buffer) ||
      GST_BUFFER_DURATION(buffer) == 0)
    return std::nullopt;
  return Interval{begin, begin + GST_BUFFER_DURATION(buffer)};
}

bool SideInput::catch_up(GstAggregatorPad* pad, std::optional<Interval> time) {
  while (Mini<GstBuffer> next{gst_aggregator_pad_peek_buffer(pad)}) {
    if (!is_gap(next.get())) {
      const std::optional<Interval> shown = Interval::of(pad, next.get());
      if (!time || !shown || shown->end > middle(*time)) return true;
      hold(std::move(next));
    }
    gst_aggregator_pad_drop_buffer(pad);
  }
  return gst_aggregator_pad_is_eos(pad);
}

std::shared_ptr<const InputPicture> SideInput::take(GstAggregatorPad* pad, std::optional<Interval> time,
                                                    const Processor& processor, uint64_t max_pixels) {
  if (Mini<GstBuffer> next{gst_aggregator_pad_peek_buffer(pad)}) {
    const std::optional<Interval> shown = Interval::of(pad, next.get());
    const bool is_early = time && shown && shown->begin > middle(*time);
    if (is_early && !always_holds_) return nullptr;
    if (!is_early || !held_) hold(std::move(next));
    // One that has times stays on its pad, since it may serve the next frame too.
    if (!time || !shown) gst_aggregator_pad_drop_buffer(pad);
  } else if (!always_holds_ && pictures_ > 1) {
    return nullptr;
  }
  if (held_ && held_video_ && !mapped_)
    mapped_ = std::make_shared<InputPicture>(processor, *held_video_, held_.get(), max_pixels);
  return mapped_;
}

void SideInput::hold(Mini<GstBuffer> buffer) {
  if (buffer == held_) return;
  ++pictures_;
  held_ = std::move(buffer);
  held_video_ = video;
  mapped_.reset();
}

// A still picture stays, since its source need not send it again.
void SideInput::flush() {
  if (pictures_ > 1) {
    held_.reset();
    mapped_.reset();
  }
  pictures_ = 0;
}

}  // namespace j2kcuda::gst
