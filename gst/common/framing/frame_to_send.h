// A gathered frame, read so that a transport can carry it.
#pragma once

#include <algorithm>
#include <deque>

#include "common/caps/frame_describer.h"
#include "common/framing/frame_gatherer.h"
#include "common/memory/mapped_buffer.h"

namespace j2kcuda::gst {

// A byte stream's segment becomes one of time from 0.
inline Mini<GstEvent> in_time(Mini<GstEvent> event) {
  GstSegment segment;
  gst_event_copy_segment(event.get(), &segment);
  if (segment.format == GST_FORMAT_TIME) return event;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  return Mini<GstEvent>(gst_event_new_segment(&segment));
}

// The wire has no flag for damage, so a receiver would take such a frame for a whole one.
inline bool leave_out_if_damaged(GstElement* element, const CodedFrame& frame) {
  const bool is_damaged = std::ranges::any_of(frame.parts, [](const Mini<GstBuffer>& part) {
    return part && GST_BUFFER_FLAG_IS_SET(part.get(), GST_BUFFER_FLAG_CORRUPTED);
  });
  if (is_damaged) {
    GST_ELEMENT_WARNING(element, STREAM, FORMAT,
                        ("A frame is not sent, since it arrived flagged as corrupt."), (nullptr));
  }
  return is_damaged;
}

class FrameToSend {
 public:
  // Throws if it lacks a part or cannot be read. `caps` are upstream's.
  FrameToSend(GstElement* element, CodedFrame coded, const GstStructure* caps, FrameDescriber& describer)
      : frame(std::move(coded)) {
    if (frame.missing_parts > 0)
      fail(StatusCode::kInvalid, "it lacks a ", has_fields(frame.arrangement) ? "field" : "stripe");
    for (const Mini<GstBuffer>& part : frame.parts)
      codestreams.push_back(maps_.emplace_back(part.get()).bytes());
    if (caps == nullptr || sniff_frame_start(codestreams[0]) != FrameStart::kCodestream)
      fail(StatusCode::kInvalid, "it is no bare codestream with caps; put j2kframeparse first");
    if (describer.describe(caps, codestreams[0]) && describer.needs_container_for_aspect()) {
      GST_ELEMENT_WARNING(
          element, STREAM, FORMAT,
          ("The pixel aspect ratio is only in the caps, and the transport has no field for it. "
           "Set it at the receiver, with capssetter."),
          (nullptr));
    }
  }

  const CodedFrame frame;
  std::vector<Bytes> codestreams;

 private:
  std::deque<MappedBuffer> maps_;
};

}  // namespace j2kcuda::gst
