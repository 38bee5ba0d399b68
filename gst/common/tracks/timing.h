// The times of frames and samples, and the seeks and queries that are made in them.
#pragma once

#include "common/handles.h"
#include "formats/mxf/klv.h"

namespace j2kcuda::gst {

// A frame here is any unit of a rate, so also a sample.
GstClockTime time_of_frame(uint64_t frame, const mxf::Rational& rate);

// The frame that is showing then.
uint64_t frame_at(GstClockTime time, const mxf::Rational& rate);

// The frame that starts nearest to that time.
uint64_t frame_near(GstClockTime time, const mxf::Rational& rate);

struct Seek {
  GstSegment segment{};
  uint32_t seqnum = 0;
  bool flushes = false;

  // From the start to the end.
  static Seek through_all(uint32_t seqnum = gst_util_seqnum_next());

  [[nodiscard]] bool is_backward() const { return segment.rate < 0; }
  // Whether it asks for messages in place of the end of the stream.
  [[nodiscard]] bool is_of_segment() const { return (segment.flags & GST_SEGMENT_FLAG_SEGMENT) != 0; }
  // Where playing ends, if the data does at `end`.
  [[nodiscard]] GstClockTime last_time(GstClockTime end) const {
    return is_backward() ? segment.start : std::min(segment.stop, end);
  }

  // These do nothing unless it is a segment seek.
  void post_start(GstElement* element) const;
  void post_done(GstElement* element, GstClockTime end) const;

  // It takes the event, and gives it this seek's number.
  [[nodiscard]] GstEvent* numbered(GstEvent* event) const;
};

struct Timing {
  mxf::Rational rate;
  uint64_t frames = 0;  // 0 if it is not known.

  // Nothing if the seek cannot be made. Playing has come to `position` in the last one.
  [[nodiscard]] std::optional<Seek> plan(GstEvent* event, const Seek& last, GstClockTime position) const;

  // A query of duration, position or seeking.
  bool answer(GstQuery* query, GstClockTime position, bool can_seek) const;

  // Between time and frames.
  [[nodiscard]] std::optional<gint64> convert(GstFormat from, gint64 value, GstFormat to) const;
};

}  // namespace j2kcuda::gst
