#include "common/tracks/timing.h"

namespace j2kcuda::gst {

GstClockTime time_of_frame(uint64_t frame, const mxf::Rational& rate) {
  return std::min<GstClockTime>(gst_util_uint64_scale(frame, GST_SECOND * rate.denominator, rate.numerator),
                                INT64_MAX);
}

// Frames' times are rounded down, and callers' either way.
uint64_t frame_at(GstClockTime time, const mxf::Rational& rate) {
  const uint64_t later = gst_util_uint64_scale_ceil(std::min<GstClockTime>(time, INT64_MAX) + 1,
                                                    rate.numerator, GST_SECOND * rate.denominator);
  return std::min<uint64_t>(later - 1, INT64_MAX);
}

uint64_t frame_near(GstClockTime time, const mxf::Rational& rate) {
  return gst_util_uint64_scale_round(std::min<GstClockTime>(time, INT64_MAX), rate.numerator,
                                     GST_SECOND * rate.denominator);
}

Seek Seek::through_all(uint32_t seqnum) {
  Seek seek{{}, seqnum};
  gst_segment_init(&seek.segment, GST_FORMAT_TIME);
  return seek;
}

void Seek::post_start(GstElement* element) const {
  if (!is_of_segment()) return;
  GstMessage* message = gst_message_new_segment_start(GST_OBJECT(element), GST_FORMAT_TIME,
                                                      static_cast<gint64>(segment.position));
  gst_message_set_seqnum(message, seqnum);
  gst_element_post_message(element, message);
}

void Seek::post_done(GstElement* element, GstClockTime end) const {
  if (!is_of_segment()) return;
  GstMessage* message =
      gst_message_new_segment_done(GST_OBJECT(element), GST_FORMAT_TIME, static_cast<gint64>(last_time(end)));
  gst_message_set_seqnum(message, seqnum);
  gst_element_post_message(element, message);
}

GstEvent* Seek::numbered(GstEvent* event) const {
  gst_event_set_seqnum(event, seqnum);
  return event;
}

std::optional<gint64> Timing::convert(GstFormat from, gint64 value, GstFormat to) const {
  if (from == to || value < 0) return value;
  if (from == GST_FORMAT_DEFAULT && to == GST_FORMAT_TIME) return time_of_frame(value, rate);
  if (from == GST_FORMAT_TIME && to == GST_FORMAT_DEFAULT) return frame_at(value, rate);
  return std::nullopt;
}

std::optional<Seek> Timing::plan(GstEvent* event, const Seek& last, GstClockTime position) const {
  double speed = 1;
  GstFormat format{};
  GstSeekFlags flags{};
  GstSeekType start_type{};
  GstSeekType stop_type{};
  gint64 start = 0;
  gint64 stop = 0;
  gst_event_parse_seek(event, &speed, &format, &flags, &start_type, &start, &stop_type, &stop);
  const std::optional<gint64> start_time = convert(format, start, GST_FORMAT_TIME);
  const std::optional<gint64> stop_time = convert(format, stop, GST_FORMAT_TIME);
  if (!start_time || !stop_time || (flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE) != 0) return std::nullopt;

  Seek seek{last.segment, gst_event_get_seqnum(event), (flags & GST_SEEK_FLAG_FLUSH) != 0};
  GstSegment& segment = seek.segment;
  if (frames > 0) segment.duration = time_of_frame(frames, rate);
  segment.position = std::clamp<GstClockTime>(position, segment.start, segment.stop);
  if (!gst_segment_do_seek(&segment, speed, GST_FORMAT_TIME, flags, start_type, *start_time, stop_type,
                           *stop_time, nullptr))
    return std::nullopt;
  if (seek.is_backward()) {
    if (!GST_CLOCK_TIME_IS_VALID(segment.stop)) segment.stop = segment.duration;
    segment.position = std::min(segment.position, segment.stop);
    return GST_CLOCK_TIME_IS_VALID(segment.stop) ? std::optional(seek) : std::nullopt;
  }
  if ((flags & GST_SEEK_FLAG_KEY_UNIT) != 0 && start_type != GST_SEEK_TYPE_NONE) {
    uint64_t frame = frame_at(segment.position, rate);
    const bool snaps_after = (flags & GST_SEEK_FLAG_SNAP_NEAREST) == GST_SEEK_FLAG_SNAP_AFTER;
    if (snaps_after && time_of_frame(frame, rate) < segment.start) ++frame;
    segment.start = segment.time = segment.position = std::min(time_of_frame(frame, rate), segment.stop);
  }
  return seek;
}

bool Timing::answer(GstQuery* query, GstClockTime position, bool can_seek) const {
  const gint64 length = frames > 0 ? static_cast<gint64>(frames) : -1;
  GstFormat format{};
  std::optional<gint64> value;
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_DURATION:
      gst_query_parse_duration(query, &format, nullptr);
      if (length > 0) value = convert(GST_FORMAT_DEFAULT, length, format);
      if (value) gst_query_set_duration(query, format, *value);
      break;
    case GST_QUERY_POSITION:
      gst_query_parse_position(query, &format, nullptr);
      value = convert(GST_FORMAT_TIME, static_cast<gint64>(position), format);
      if (value) gst_query_set_position(query, format, *value);
      break;
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      value = convert(GST_FORMAT_DEFAULT, length, format);
      if (value) gst_query_set_seeking(query, format, can_seek, 0, *value);
      break;
    default: break;
  }
  return value.has_value();
}

}  // namespace j2kcuda::gst
