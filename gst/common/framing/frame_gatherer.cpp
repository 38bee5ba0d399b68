#include "common/framing/frame_gatherer.h"

#include "common/caps/coded_caps.h"
#include "common/memory/mapped_buffer.h"
#include "io/byte_reader.h"

namespace j2kcuda::gst {
namespace {

constexpr int kMostStripes = 8192;

struct Rows {
  int64_t begin = 0;
  int64_t end = 0;
};

// From SIZ alone; none if it cannot be read.
Rows rows_of(GstBuffer* buffer) {
  constexpr size_t kEndOffset = 12;
  constexpr size_t kBeginOffset = 20;
  Rows rows;
  guarded([&] {
    const MappedBuffer mapped(buffer);
    const Bytes codestream = read_boxes(mapped.bytes()).codestream;
    if (codestream.size() >= kBeginOffset + 4 && sniff_frame_start(codestream) == FrameStart::kCodestream)
      rows = {big_endian_32(&codestream[kBeginOffset]), big_endian_32(&codestream[kEndOffset])};
  });
  return rows;
}

}  // namespace

FrameGatherer::FrameGatherer(Stripes stripes, Emit emit, FrameAssembler::LateBoxes late_boxes)
    : stripes_(stripes),
      emit_(std::move(emit)),
      assembler_([this](Mini<GstBuffer> codestream) { return add(std::move(codestream)); }, late_boxes) {}

GstFlowReturn FrameGatherer::feed(Mini<GstBuffer> buffer, GstVideoFieldOrder forced_order) {
  forced_order_ = forced_order;
  const GstFlowReturn flow = assembler_.feed(std::move(buffer));
  return flow == GST_FLOW_OK && buffers_end_frames_ ? assembler_.drain() : flow;
}

GstFlowReturn FrameGatherer::note_event(GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_STOP:
      assembler_.clear();
      pending_ = {};
      return GST_FLOW_OK;
    case GST_EVENT_CAPS: {
      GstCaps* caps = nullptr;
      gst_event_parse_caps(event, &caps);
      const GstStructure* fields = gst_caps_get_structure(caps, 0);
      if (caps_ && gst_structure_is_equal(caps_.get(), fields)) return GST_FLOW_OK;
      const GstFlowReturn flow = drain();
      caps_.reset(gst_structure_copy(fields));
      gboolean parsed = FALSE;
      gst_structure_get_boolean(fields, "parsed", &parsed);
      buffers_end_frames_ = parsed || string_field(fields, "alignment") == "frame";
      is_striped_ = gst_structure_has_name(fields, kStripedMediaType);
      may_hold_fields_ = may_hold_fields(fields);
      return flow;
    }
    case GST_EVENT_EOS:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_SEGMENT_DONE:
    case GST_EVENT_STREAM_START: return drain();
    default: return GST_FLOW_OK;
  }
}

GstFlowReturn FrameGatherer::drain() {
  const GstFlowReturn flow = assembler_.drain();
  return goes_on(flow) && !pending_.parts.empty() ? emit_pending() : flow;
}

Arrangement FrameGatherer::arrangement_of(GstBuffer* codestream) const {
  if (is_striped_) return stripes_ == Stripes::kGathered ? Arrangement::kStripes : Arrangement::kWhole;
  const bool is_forced = forced_order_ != GST_VIDEO_FIELD_ORDER_UNKNOWN;
  if (may_hold_fields_) {
    const Rows rows = rows_of(codestream);
    if (!is_field(caps_.get(), rows.end - rows.begin)) return Arrangement::kWhole;
  } else if (!is_forced) {
    return Arrangement::kWhole;
  }
  const GstVideoFieldOrder order = is_forced ? forced_order_ : stated_field_order(caps_.get());
  return order == GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST ? Arrangement::kBottomFieldFirst
                                                           : Arrangement::kTopFieldFirst;
}

// So that a lost part does not put all later frames out of step.
bool FrameGatherer::is_of_later_frame(GstBuffer* codestream) const {
  if (pending_.arrangement == Arrangement::kStripes &&
      rows_of(codestream).begin < rows_of(pending_.parts.back().get()).begin)
    return true;
  const GstClockTime first = GST_BUFFER_PTS(pending_.parts.front().get());
  const GstClockTime time = GST_BUFFER_PTS(codestream);
  if (!GST_CLOCK_TIME_IS_VALID(first) || !GST_CLOCK_TIME_IS_VALID(time) || time == first) return false;
  if (pending_.arrangement == Arrangement::kStripes || parts_share_times_) return true;
  // A second field may have a time of its own, half a frame later.
  const GstClockTime period = frame_period(caps_.get());
  return period > 0 && time - first > period * 3 / 4;
}

size_t FrameGatherer::expected_parts() const {
  if (pending_.arrangement != Arrangement::kStripes) return has_fields(pending_.arrangement) ? 2 : 1;
  return std::clamp(int_field(caps_.get(), "num-stripes"), 1, kMostStripes);
}

GstFlowReturn FrameGatherer::add(Mini<GstBuffer> codestream) {
  const Arrangement arrangement = arrangement_of(codestream.get());
  GstFlowReturn flow = GST_FLOW_OK;
  if (!pending_.parts.empty() &&
      (arrangement != pending_.arrangement || is_of_later_frame(codestream.get()))) {
    flow = emit_pending();
    if (!goes_on(flow)) return flow;
  }
  pending_.arrangement = arrangement;
  pending_.parts.push_back(std::move(codestream));
  return pending_.parts.size() == expected_parts() ? emit_pending() : flow;
}

GstFlowReturn FrameGatherer::emit_pending() {
  pending_.missing_parts = expected_parts() - pending_.parts.size();
  const GstClockTime last = GST_BUFFER_PTS(pending_.parts.back().get());
  parts_share_times_ = pending_.parts.size() > 1 && (!GST_CLOCK_TIME_IS_VALID(last) ||
                                                     last == GST_BUFFER_PTS(pending_.parts.front().get()));
  return emit_(std::exchange(pending_, {}));
}

}  // namespace j2kcuda::gst
