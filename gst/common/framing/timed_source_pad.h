// The source pad of an element that makes frames of a byte stream. Files have no times and muxers need them,
// and the caps are known only from the first frame.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "common/handles.h"

namespace j2kcuda::gst {

// For one thread at a time.
class TimedSourcePad {
 public:
  struct Timing {
    GstClockTime time;
    GstClockTime duration;
  };

  explicit TimedSourcePad(GstElement* element) : pad_(gst_element_get_static_pad(element, "src")) {}

  [[nodiscard]] GstPad* get() const { return pad_.get(); }

  bool set_caps(GstCaps* caps) {
    if (!gst_pad_set_caps(get(), caps)) return false;
    release_held_events();
    return true;
  }

  // For any serialized event but caps. One that must follow the caps is held until there are some.
  bool forward(Mini<GstEvent> event) {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    if (type == GST_EVENT_SEGMENT) event = begin_segment(std::move(event));
    if (type == GST_EVENT_EOS) release_held_events();
    if (type == GST_EVENT_FLUSH_STOP) {
      std::erase_if(held_, [](const Mini<GstEvent>& held) {
        return GST_EVENT_TYPE(held.get()) == GST_EVENT_SEGMENT ||
               !has_flag(held.get(), GST_EVENT_TYPE_STICKY);
      });
    }
    if (type < GST_EVENT_CAPS || type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT_DONE ||
        gst_pad_has_current_caps(get()))
      return gst_pad_push_event(get(), event.release());
    if (type != GST_EVENT_GAP) held_.push_back(std::move(event));
    return true;
  }

  // The next frame's. Frames follow each other from the segment's start, until one has a time of its own. One
  // with no duration lasts a period of the frame rate in `caps`, which may be null.
  Timing time(GstBuffer* frame, const GstStructure* caps) {
    Timing timing{GST_BUFFER_PTS(frame), GST_BUFFER_DURATION(frame)};
    if (GST_CLOCK_TIME_IS_VALID(timing.time)) start_.reset();
    if (start_) timing.time = *start_ + time_of(periods_);
    std::pair rate{0, 1};
    if (caps != nullptr) gst_structure_get_fraction(caps, "framerate", &rate.first, &rate.second);
    const bool has_duration = GST_CLOCK_TIME_IS_VALID(timing.duration);
    // Periods are counted, since adding up their rounded lengths would drift.
    if (std::exchange(rate_, rate) != rate || has_duration) {
      if (start_) start_ = timing.time + (has_duration ? timing.duration : 0);
      periods_ = 0;
    }
    if (has_duration) return timing;
    if (rate.first <= 0 && std::exchange(start_, std::nullopt)) warn_if_muxed();
    ++periods_;
    return {timing.time, rate.first > 0 ? time_of(1) : GST_CLOCK_TIME_NONE};
  }

 private:
  [[nodiscard]] GstClockTime time_of(uint64_t periods) const {
    return periods == 0 ? 0 : gst_util_uint64_scale(periods, GST_SECOND * rate_.second, rate_.first);
  }

  // Upstream's positions in bytes say nothing of ours.
  Mini<GstEvent> begin_segment(Mini<GstEvent> event) {
    GstSegment segment;
    gst_event_copy_segment(event.get(), &segment);
    if (segment.format != GST_FORMAT_TIME) {
      const guint32 seqnum = gst_event_get_seqnum(event.get());
      gst_segment_init(&segment, GST_FORMAT_TIME);
      event.reset(gst_event_new_segment(&segment));
      gst_event_set_seqnum(event.get(), seqnum);
    }
    start_ = segment.start;
    periods_ = 0;
    return event;
  }

  // Stills need no times, but some muxers write an empty or broken file without them.
  void warn_if_muxed() const {
    const Object<GstPad> peer(gst_pad_get_peer(get()));
    const Object<GstElement> next(peer ? gst_pad_get_parent_element(peer.get()) : nullptr);
    GstElementFactory* factory = next ? gst_element_get_factory(next.get()) : nullptr;
    if (factory == nullptr || !gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_MUXER))
      return;
    GST_ELEMENT_WARNING(
        GST_PAD_PARENT(get()), STREAM, MUX,
        ("The frames have no times, and the muxer needs them. Give a framerate in the input caps."),
        (nullptr));
  }

  void release_held_events() {
    for (Mini<GstEvent>& event : std::exchange(held_, {})) gst_pad_push_event(get(), event.release());
  }

  const Object<GstPad> pad_;
  std::vector<Mini<GstEvent>> held_;
  std::optional<GstClockTime> start_ = 0;
  uint64_t periods_ = 0;  // Of that rate, since then.
  std::pair<int, int> rate_{0, 1};
};

}  // namespace j2kcuda::gst
