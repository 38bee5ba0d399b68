#include "mxf/session.h"

#include "common/memory/mapped_buffer.h"

namespace j2kcuda::gst {

MxfSession::MxfSession(GstPad* sink_pad, std::optional<uint64_t> file_size, MakePad make_pad,
                       const MxfSettings& settings)
    : sink_pad_(sink_pad),
      element_(GST_PAD_PARENT(sink_pad)),
      source_(file_size ? static_cast<MxfSource&>(file_.emplace(sink_pad, *file_size)) : stream_),
      keys_(settings.keys),
      outputs_(element_, std::move(make_pad), settings),
      reader_(
          source_, file_size ? mxf::Reader::Access::kRandom : mxf::Reader::Access::kStream,
          [this](const std::string& text) { warnings_.push_back(text); }, settings.as_stored) {}

// decodebin discards an element's errors until just after it has let the element's thread run, and would
// then wait for ever. So an error that may come so early is posted in the pad's name.
void MxfSession::post_failure(const std::string& cause) {
  const std::unique_ptr<GError, Releaser<g_error_free>> error(g_error_new(
      GST_STREAM_ERROR, reader_.is_encrypted() ? GST_STREAM_ERROR_DECRYPT : GST_STREAM_ERROR_DEMUX,
      "The MXF file cannot be played: %s.", cause.c_str()));
  GstObject* source = file_ && !timing_ ? GST_OBJECT(sink_pad_) : GST_OBJECT(element_);
  gst_element_post_message(element_, gst_message_new_error(source, error.get(), nullptr));
}

// Backwards, each frame is sought and then read as usual.
std::optional<mxf::Element> MxfSession::next_element() {
  for (;;) {
    if (frame_to_find_) reader_.seek(*frame_to_find_);
    frame_to_find_.reset();
    const std::optional<mxf::Element> element = reader_.next();
    if (!backward_frame_ || (element && element->frame == backward_frame_)) return element;
    // The file may have fewer frames than it says.
    const uint64_t later = element ? *backward_frame_ : std::min(*backward_frame_, reader_.frames_begun());
    if (later <= backward_end_) return std::nullopt;
    frame_to_find_ = backward_frame_ = later - 1;
  }
}

// Null if it cannot be trusted. Throws if the key is missing or wrong.
Mini<GstBuffer> MxfSession::decrypted(const mxf::Element& element, Mini<GstBuffer> bytes) {
  const mxf::Track& track = reader_.tracks()[element.track];
  if (!track.encryption) return bytes;
  if (!decryptor_) decryptor_.emplace(track, encryption::load_keys(keys_, track.encryption->key_id));
  Mini<GstBuffer> frame;
  const Status status = guarded([&] {
    frame = clear_frames_.decrypt(MemorySource(MappedBuffer(bytes.get()).bytes()), *decryptor_,
                                  element.number, outputs_.allocator(element.track));
  });
  if (status.ok()) return frame;
  if (status.code != StatusCode::kDamaged) throw Error(status.code, status.message);
  warnings_.push_back(concat("frame ", element.frame, " is left out, since ", status.message));
  return nullptr;
}

// Nothing if the reader has no element to give.
std::optional<GstFlowReturn> MxfSession::push_next() {
  std::optional<mxf::Element> element;
  Mini<GstBuffer> bytes;
  Status status;
  try {
    const std::lock_guard lock(reader_mutex_);
    status = guarded([&] {
      element = next_element();
      if (element)
        bytes = decrypted(*element,
                          source_.take(element->offset, element->length, outputs_.allocator(element->track)));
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
  if (const std::lock_guard lock(mutex_); !timing_) {
    timing_ = first.is_sound_clip() ? Timing{{first.sound()->rate}, first.sound()->samples}
                                    : Timing{first.frame_rate, first.frames_from_origin()};
  }
  if (element->track == 0)
    position_ = time_of_frame(element->frame + (backward_frame_ ? 0 : 1), first.frame_rate);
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
  if (!seek) seek = Seek::through_all(gst_event_get_seqnum(event));
  stream_.restart_at(bytes.start);
  apply(*seek);
}

bool MxfSession::seek(GstEvent* event) {
  std::unique_lock lock(mutex_);
  // Each sink sends the pipeline's one seek.
  if (gst_event_get_seqnum(event) == last_seek_) return true;
  const std::optional<Seek> seek = timing_->plan(event, seek_, position_);
  lock.unlock();
  // A segment's end stops upstream with EOS, after which a queue takes nothing more until it is flushed.
  if (!seek || (!file_ && (seek->is_of_segment() || seek->is_backward() ||
                           (!seek->flushes && GST_PAD_IS_EOS(sink_pad_)))))
    return false;
  if (!(file_ ? seek_in_file(*seek) : seek_in_stream(*seek))) return false;
  lock.lock();
  last_seek_ = seek->seqnum;
  return true;
}

void MxfSession::flush(GstEvent* event) {
  gst_pad_push_event(sink_pad_, gst_event_ref(event));
  gst_pad_event_default(sink_pad_, GST_OBJECT(element_), event);
}

bool MxfSession::seek_in_file(const Seek& seek) {
  if (seek.flushes) flush(seek.numbered(gst_event_new_flush_start()));
  gst_pad_pause_task(sink_pad_);
  GST_PAD_STREAM_LOCK(sink_pad_);
  if (seek.flushes) flush(seek.numbered(gst_event_new_flush_stop(TRUE)));
  apply(seek);
  const bool has_started = GST_PAD_MODE(sink_pad_) == GST_PAD_MODE_PULL && start_pulling();
  GST_PAD_STREAM_UNLOCK(sink_pad_);
  return has_started;
}

bool MxfSession::seek_in_stream(const Seek& seek) {
  std::unique_lock reading(reader_mutex_);
  const auto offset = static_cast<gint64>(reader_.stream_offset(first_frame_of(seek)));
  reading.unlock();
  const auto await = [this](const std::optional<Seek>& awaited) {
    const std::lock_guard lock(mutex_);
    awaited_seek_ = awaited;
  };
  GstEvent* event =
      gst_event_new_seek(1, GST_FORMAT_BYTES, seek.flushes ? GST_SEEK_FLAG_FLUSH : GST_SEEK_FLAG_NONE,
                         GST_SEEK_TYPE_SET, offset, GST_SEEK_TYPE_NONE, -1);
  await(seek);
  if (gst_pad_push_event(sink_pad_, seek.numbered(event))) return true;
  await(std::nullopt);
  return false;
}

// Backwards, the frame that starts at the position is outside the segment.
uint64_t MxfSession::first_frame_of(const Seek& seek) const {
  const GstClockTime time = seek.segment.position - (seek.is_backward() && seek.segment.position > 0 ? 1 : 0);
  return std::min(frame_at(time, reader_.tracks().front().frame_rate), mxf::kMaxFrames);
}

void MxfSession::apply(const Seek& seek) {
  frame_to_find_ = first_frame_of(seek);
  J2K_DEBUG(element_, "seeking to frame ", *frame_to_find_, " for ", time_text(seek.segment.position));
  backward_frame_ = seek.is_backward() ? frame_to_find_ : std::nullopt;
  backward_end_ = frame_at(seek.segment.start, reader_.tracks().front().frame_rate);
  stream_flow_ = GST_FLOW_OK;
  position_ = seek.segment.position;
  outputs_.begin_segment(seek);
  seek.post_start(element_);
  const std::lock_guard lock(mutex_);
  seek_ = seek;
}

bool MxfSession::can_seek() {
  const Mini<GstQuery> query(gst_query_new_seeking(GST_FORMAT_BYTES));
  gboolean seekable = file_.has_value();
  if (!seekable && gst_pad_peer_query(sink_pad_, query.get()))
    gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  return seekable;
}

bool MxfSession::answer(GstQuery* query) {
  const bool is_seekable = GST_QUERY_TYPE(query) == GST_QUERY_SEEKING && can_seek();
  const std::lock_guard lock(mutex_);
  return timing_->answer(query, position_, is_seekable);
}

}  // namespace j2kcuda::gst
