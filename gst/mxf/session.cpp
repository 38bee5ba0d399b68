#include "mxf/session.h"

namespace j2kcuda::gst {

MxfSession::MxfSession(GstPad* sink_pad, std::optional<uint64_t> file_size, MxfOutputs::MakePad make_pad,
                       Eye eye, bool as_stored)
    : sink_pad_(sink_pad),
      element_(GST_PAD_PARENT(sink_pad)),
      source_(file_size ? static_cast<MxfSource&>(file_.emplace(sink_pad, *file_size)) : stream_),
      outputs_(element_, std::move(make_pad), eye),
      reader_(
          source_, file_size ? mxf::Reader::Access::kRandom : mxf::Reader::Access::kStream,
          [this](const std::string& text) { warnings_.push_back(text); }, as_stored) {
  gst_segment_init(&segment_, GST_FORMAT_TIME);
}

// decodebin discards an element's errors until just after it has let the element's thread run, and would
// then wait for ever. So an error that may come so early is posted in the pad's name.
void MxfSession::post_failure(const std::string& cause) {
  const std::unique_ptr<GError, Releaser<g_error_free>> error(g_error_new(
      GST_STREAM_ERROR, reader_.is_encrypted() ? GST_STREAM_ERROR_DECRYPT : GST_STREAM_ERROR_DEMUX,
      "The MXF file cannot be played: %s.", cause.c_str()));
  GstObject* source = file_ && !timing_ ? GST_OBJECT(sink_pad_) : GST_OBJECT(element_);
  gst_element_post_message(element_, gst_message_new_error(source, error.get(), nullptr));
}

// Nothing if the reader has no element to give.
std::optional<GstFlowReturn> MxfSession::push_next() {
  std::optional<mxf::Element> element;
  Mini<GstBuffer> bytes;
  Status status;
  try {
    const std::lock_guard lock(reader_mutex_);
    status = guarded([&] {
      if (frame_to_find_) reader_.seek(*frame_to_find_);
      frame_to_find_.reset();
      element = reader_.next();
      if (element) bytes = source_.take(element->offset, element->length, outputs_.allocator(element->track));
    });
  } catch (const PullFailure& failure) {
    return failure.flow;
  }
  for (const std::string& text : std::exchange(warnings_, {}))
    GST_ELEMENT_WARNING(element_, STREAM, DEMUX, ("In the MXF file: %s.", text.c_str()), (nullptr));
  if (!status.ok()) {
    post_failure(status.message);
    return GST_FLOW_CUSTOM_ERROR;
  }
  if (!element) return std::nullopt;
  const mxf::Track& first = reader_.tracks().front();
  if (const std::lock_guard lock(mutex_); !timing_)
    timing_ = {first.frame_rate, first.frames - std::min(first.frames, first.origin)};
  if (element->track == 0) position_ = time_of_frame(element->frame + 1, first.frame_rate);
  return outputs_.push(reader_.tracks(), *element, std::move(bytes));
}

bool MxfSession::start_pulling() {
  return gst_pad_start_task(
      sink_pad_, [](gpointer self) { static_cast<MxfSession*>(self)->pull_once(); }, this, nullptr);
}

void MxfSession::pull_once() {
  const GstFlowReturn flow = push_next().value_or(GST_FLOW_EOS);
  if (flow == GST_FLOW_OK) return;
  gst_pad_pause_task(sink_pad_);
  stop_with(flow);
}

// The custom error has been posted already.
void MxfSession::stop_with(GstFlowReturn flow) {
  if (flow == GST_FLOW_FLUSHING) return;
  if (flow == GST_FLOW_EOS) return outputs_.end_segment(position_);
  if (flow != GST_FLOW_CUSTOM_ERROR) GST_ELEMENT_FLOW_ERROR(element_, flow);
  outputs_.end_stream();
}

GstFlowReturn MxfSession::push_all() {
  std::optional<GstFlowReturn> flow = stream_flow_;
  while (flow == GST_FLOW_OK) flow = push_next();
  if (flow == GST_FLOW_EOS || flow == GST_FLOW_CUSTOM_ERROR) stream_flow_ = *flow;
  stream_.drop_before(stream_flow_ == GST_FLOW_OK ? reader_.position() : stream_.size());
  return flow.value_or(GST_FLOW_OK);
}

GstFlowReturn MxfSession::chain(Mini<GstBuffer> buffer) {
  stream_.push(std::move(buffer));
  const GstFlowReturn flow = push_all();
  return flow == GST_FLOW_CUSTOM_ERROR ? GST_FLOW_ERROR : flow;
}

bool MxfSession::handle_sink_event(Mini<GstEvent> event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_SEGMENT: handle_byte_segment(event.get()); return true;
    case GST_EVENT_EOS: {
      reader_.end_stream();
      const GstFlowReturn flow = push_all();
      stop_with(flow == GST_FLOW_OK ? GST_FLOW_EOS : flow);
      return true;
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS: return true;
    default: return gst_pad_event_default(sink_pad_, GST_OBJECT(element_), event.release());
  }
}

// If upstream goes back of its own accord, the file is played from its start.
void MxfSession::handle_byte_segment(GstEvent* event) {
  GstSegment bytes;
  gst_event_copy_segment(event, &bytes);
  std::unique_lock lock(mutex_);
  std::optional<Seek> seek = std::exchange(awaited_seek_, std::nullopt);
  if (!seek && (!timing_ || bytes.format != GST_FORMAT_BYTES || bytes.start == stream_.size())) return;
  lock.unlock();
  if (!seek) {
    seek = {{}, gst_event_get_seqnum(event), 0};
    gst_segment_init(&seek->segment, GST_FORMAT_TIME);
  }
  stream_.restart_at(bytes.start);
  apply(*seek);
}

std::optional<gint64> MxfSession::convert(GstFormat from, gint64 value, GstFormat to) {
  if (from == to || value < 0) return value;
  const std::lock_guard lock(mutex_);
  if (from == GST_FORMAT_DEFAULT && to == GST_FORMAT_TIME)
    return time_of_frame(std::min<uint64_t>(value, mxf::kMaxFrames), timing_->rate);
  if (from == GST_FORMAT_TIME && to == GST_FORMAT_DEFAULT) return frame_at(value, timing_->rate);
  return std::nullopt;
}

std::optional<MxfSession::Seek> MxfSession::plan_seek(GstEvent* event) {
  double rate = 1;
  GstFormat format{};
  GstSeekFlags flags{};
  GstSeekType start_type{};
  GstSeekType stop_type{};
  gint64 start = 0;
  gint64 stop = 0;
  gst_event_parse_seek(event, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
  const std::optional<gint64> start_time = convert(format, start, GST_FORMAT_TIME);
  const std::optional<gint64> stop_time = convert(format, stop, GST_FORMAT_TIME);
  if (rate <= 0 || !start_time || !stop_time || (flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE) != 0)
    return std::nullopt;

  const std::lock_guard lock(mutex_);
  Seek seek{segment_, gst_event_get_seqnum(event), 0};
  GstSegment& segment = seek.segment;
  if (timing_->frames > 0) segment.duration = time_of_frame(timing_->frames, timing_->rate);
  segment.position = std::clamp<GstClockTime>(position_, segment.start, segment.stop);
  if (!gst_segment_do_seek(&segment, rate, GST_FORMAT_TIME, flags, start_type, *start_time, stop_type,
                           *stop_time, nullptr))
    return std::nullopt;
  seek.frame = frame_at(segment.position, timing_->rate);
  if ((flags & GST_SEEK_FLAG_KEY_UNIT) != 0 && start_type != GST_SEEK_TYPE_NONE) {
    const bool snaps_after = (flags & GST_SEEK_FLAG_SNAP_NEAREST) == GST_SEEK_FLAG_SNAP_AFTER;
    if (snaps_after && time_of_frame(seek.frame, timing_->rate) < segment.start) ++seek.frame;
    segment.start = segment.time = segment.position =
        std::min(time_of_frame(seek.frame, timing_->rate), segment.stop);
  }
  return seek;
}

bool MxfSession::seek(GstEvent* event) {
  // Each sink sends the pipeline's one seek.
  if (const std::lock_guard lock(mutex_); gst_event_get_seqnum(event) == last_seek_) return true;
  const std::optional<Seek> seek = plan_seek(event);
  GstSeekFlags flags{};
  gst_event_parse_seek(event, nullptr, nullptr, &flags, nullptr, nullptr, nullptr, nullptr);
  const bool flushes = (flags & GST_SEEK_FLAG_FLUSH) != 0;
  // A segment's end stops upstream with EOS, after which a queue takes nothing more until it is flushed.
  if (!file_ && ((flags & GST_SEEK_FLAG_SEGMENT) != 0 || (!flushes && GST_PAD_IS_EOS(sink_pad_))))
    return false;
  if (!seek || !(file_ ? seek_in_file(*seek, flushes) : seek_in_stream(*seek, flushes))) return false;
  const std::lock_guard lock(mutex_);
  last_seek_ = seek->seqnum;
  return true;
}

void MxfSession::flush(GstEvent* event, uint32_t seqnum) {
  gst_event_set_seqnum(event, seqnum);
  gst_pad_push_event(sink_pad_, gst_event_ref(event));
  gst_pad_event_default(sink_pad_, GST_OBJECT(element_), event);
}

bool MxfSession::seek_in_file(const Seek& seek, bool flushes) {
  if (flushes) flush(gst_event_new_flush_start(), seek.seqnum);
  gst_pad_pause_task(sink_pad_);
  GST_PAD_STREAM_LOCK(sink_pad_);
  if (flushes) flush(gst_event_new_flush_stop(TRUE), seek.seqnum);
  apply(seek);
  const bool has_started = GST_PAD_MODE(sink_pad_) == GST_PAD_MODE_PULL && start_pulling();
  GST_PAD_STREAM_UNLOCK(sink_pad_);
  return has_started;
}

bool MxfSession::seek_in_stream(const Seek& seek, bool flushes) {
  std::unique_lock reading(reader_mutex_);
  const auto offset = static_cast<gint64>(reader_.stream_offset(seek.frame));
  reading.unlock();
  const auto await = [this](const std::optional<Seek>& awaited) {
    const std::lock_guard lock(mutex_);
    awaited_seek_ = awaited;
  };
  GstEvent* event =
      gst_event_new_seek(1, GST_FORMAT_BYTES, flushes ? GST_SEEK_FLAG_FLUSH : GST_SEEK_FLAG_NONE,
                         GST_SEEK_TYPE_SET, offset, GST_SEEK_TYPE_NONE, -1);
  gst_event_set_seqnum(event, seek.seqnum);
  await(seek);
  if (gst_pad_push_event(sink_pad_, event)) return true;
  await(std::nullopt);
  return false;
}

void MxfSession::apply(const Seek& seek) {
  J2K_DEBUG(element_, "seeking to frame ", seek.frame, " for ", time_text(seek.segment.position));
  frame_to_find_ = seek.frame;
  stream_flow_ = GST_FLOW_OK;
  position_ = seek.segment.position;
  outputs_.begin_segment(seek.segment, seek.seqnum);
  if ((seek.segment.flags & GST_SEGMENT_FLAG_SEGMENT) != 0) {
    GstMessage* message = gst_message_new_segment_start(GST_OBJECT(element_), GST_FORMAT_TIME,
                                                        static_cast<gint64>(seek.segment.start));
    gst_message_set_seqnum(message, seek.seqnum);
    gst_element_post_message(element_, message);
  }
  const std::lock_guard lock(mutex_);
  segment_ = seek.segment;
}

bool MxfSession::can_seek() {
  const Mini<GstQuery> query(gst_query_new_seeking(GST_FORMAT_BYTES));
  gboolean seekable = file_.has_value();
  if (!seekable && gst_pad_peer_query(sink_pad_, query.get()))
    gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  return seekable;
}

bool MxfSession::answer(GstQuery* query) {
  std::unique_lock lock(mutex_);
  const gint64 frames = timing_->frames > 0 ? static_cast<gint64>(timing_->frames) : -1;
  lock.unlock();
  GstFormat format{};
  std::optional<gint64> value;
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_DURATION:
      gst_query_parse_duration(query, &format, nullptr);
      if (frames > 0) value = convert(GST_FORMAT_DEFAULT, frames, format);
      if (value) gst_query_set_duration(query, format, *value);
      break;
    case GST_QUERY_POSITION:
      gst_query_parse_position(query, &format, nullptr);
      value = convert(GST_FORMAT_TIME, static_cast<gint64>(position_), format);
      if (value) gst_query_set_position(query, format, *value);
      break;
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      value = convert(GST_FORMAT_DEFAULT, frames, format);
      if (value) gst_query_set_seeking(query, format, can_seek(), 0, *value);
      break;
    default: break;
  }
  return value.has_value();
}

}  // namespace j2kcuda::gst
