#include "ts/demux_session.h"

#include "common/element/element_type.h"
#include "common/framing/frame_assembler.h"
#include "common/memory/mapped_buffer.h"
#include "ts/file_survey.h"
#include "ts/stream_caps.h"

namespace j2kcuda::gst {
namespace {

struct FailedPull {
  GstFlowReturn flow;
};

}  // namespace

void TsDemuxSession::PulledFile::measure() {
  gint64 bytes = 0;
  size_ = gst_pad_peer_query_duration(sink_, GST_FORMAT_BYTES, &bytes) && bytes > 0 ? bytes : 0;
}

void TsDemuxSession::PulledFile::read(size_t offset, std::span<uint8_t> out) const {
  GstBuffer* pulled = nullptr;
  const GstFlowReturn flow = gst_pad_pull_range(sink_, offset, out.size(), &pulled);
  if (flow != GST_FLOW_OK) throw FailedPull{flow};
  const size_t size = gst_buffer_extract(Mini<GstBuffer>(pulled).get(), 0, out.data(), out.size());
  std::ranges::fill(out.subspan(size), 0);
}

TsDemuxSession::TsDemuxSession(GstElement* element, GstPad* sink, int programme_number,
                               TsOutputs::MakePad make_pad)
    : element_(element),
      sink_(sink),
      programme_number_(programme_number),
      outputs_(element, std::move(make_pad)),
      reader_(programme_number, [this](int track, ts::Unit unit, std::optional<ts::Ticks> time) {
        if (goes_on(flow_)) flow_ = outputs_.push(reader_.programme(), track, std::move(unit), time);
      }) {
  gst_segment_init(&input_segment_, GST_FORMAT_BYTES);
  gst_segment_init(&segment_, GST_FORMAT_TIME);
}

GstFlowReturn TsDemuxSession::reporting(const std::function<void()>& work) {
  flow_ = GST_FLOW_OK;
  try {
    const Status status = guarded(work);
    if (status.ok()) return flow_;
    GST_ELEMENT_ERROR(element_, STREAM, DEMUX,
                      ("The transport stream cannot be played: %s.", status.message.c_str()), (nullptr));
    return GST_FLOW_ERROR;
  } catch (const FailedPull& failure) {
    return failure.flow;
  }
}

GstFlowReturn TsDemuxSession::feed(GstBuffer* buffer, std::optional<ts::Ticks> arrival) {
  has_had_data_ = true;
  return reporting([&] {
    reader_.feed(MappedBuffer(buffer).bytes(), arrival);
    if (reader_.programmes().lacks_wanted())
      fail(StatusCode::kBadArgument, "it has no programme ", programme_number_, ", only ",
           reader_.programmes().numbers());
  });
}

GstFlowReturn TsDemuxSession::chain(Mini<GstBuffer> buffer) {
  const GstClockTime arrival =
      input_segment_.format == GST_FORMAT_TIME
          ? gst_segment_to_running_time(&input_segment_, GST_FORMAT_TIME, GST_BUFFER_DTS_OR_PTS(buffer.get()))
          : GST_CLOCK_TIME_NONE;
  return feed(buffer.get(), GST_CLOCK_TIME_IS_VALID(arrival)
                                ? std::optional(ticks_of(static_cast<int64_t>(arrival)))
                                : std::nullopt);
}

bool TsDemuxSession::handle_event(Mini<GstEvent> event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_SEGMENT: gst_event_copy_segment(event.get(), &input_segment_); return true;
    case GST_EVENT_EOS: end(std::move(event)); return true;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_GAP: return true;
    case GST_EVENT_FLUSH_STOP:
      reader_.restart(std::nullopt);
      outputs_.set_segment(segment_, GST_SEQNUM_INVALID);
      break;
    default: break;
  }
  return gst_pad_event_default(sink_, GST_OBJECT(element_), event.release());
}

void TsDemuxSession::end(Mini<GstEvent> event) {
  const GstFlowReturn flow = reporting([&] { reader_.finish(); });
  if (outputs_.end(std::move(event))) return report_last_flow(element_, flow);
  GST_ELEMENT_ERROR(
      element_, STREAM, WRONG_TYPE,
      ("%s", has_had_data_ ? "The stream holds no JPEG 2000 video and no SMPTE 302M sound in MPEG-TS."
                           : "The stream has ended before any data came."),
      (nullptr));
}

bool TsDemuxSession::start_pulling() {
  return gst_pad_start_task(
      sink_, [](gpointer self) { static_cast<TsDemuxSession*>(self)->pull(); }, this, nullptr);
}

// The tables are read ahead, so that the frames before the first of them are played too.
void TsDemuxSession::open_file() {
  file_.measure();
  const std::optional<TsProgramme>& programme = reader_.programmes().chosen();
  ts::scan_packets(file_, 0, [&](const ts::Packet& packet, uint64_t) {
    reader_.read_tables(packet);
    return programme && (programme->video_pid || programme->unnamed_pids.empty());
  });
  if (programme) {
    const TsFileSurvey survey = survey_ts_file(file_, reader_.programmes().number().value_or(-1));
    const bool is_usable = index_.emplace(file_, survey.parts).is_usable();
    outputs_.expect(survey.sounds, nanoseconds_of(index_->frame_step()));
    if (is_usable) {
      reader_.restart(index_->place_before(0).clock);
      duration_ = nanoseconds_of(index_->duration());
      gst_element_post_message(element_, gst_message_new_duration_changed(GST_OBJECT(element_)));
    }
  }
  is_open_ = true;
}

void TsDemuxSession::pull() {
  constexpr guint kPieceBytes = 1024 * ts::kPacketBytes;
  GstFlowReturn flow = is_open_ ? GST_FLOW_OK : reporting([&] { open_file(); });
  GstBuffer* piece = nullptr;
  if (flow == GST_FLOW_OK) flow = gst_pad_pull_range(sink_, offset_, kPieceBytes, &piece);
  if (flow == GST_FLOW_OK) {
    offset_ += gst_buffer_get_size(piece);
    flow = feed(Mini<GstBuffer>(piece).get(), std::nullopt);
  }
  if (flow == GST_FLOW_OK) return;
  gst_pad_pause_task(sink_);
  if (flow == GST_FLOW_FLUSHING) return;
  if (flow != GST_FLOW_EOS) {
    report_last_flow(element_, flow);
    outputs_.end(Mini<GstEvent>(gst_event_new_eos()));
  } else if ((segment_.flags & GST_SEGMENT_FLAG_SEGMENT) != 0) {
    const int64_t stop =
        GST_CLOCK_TIME_IS_VALID(segment_.stop) ? static_cast<int64_t>(segment_.stop) : duration_.load();
    segment_.position = stop;
    end(Mini<GstEvent>(gst_event_new_segment_done(GST_FORMAT_TIME, stop)));
    gst_element_post_message(element_,
                             gst_message_new_segment_done(GST_OBJECT(element_), GST_FORMAT_TIME, stop));
  } else {
    end(Mini<GstEvent>(gst_event_new_eos()));
  }
}

bool TsDemuxSession::seek(GstEvent* event) {
  gdouble rate = 1;
  GstFormat format = GST_FORMAT_UNDEFINED;
  GstSeekFlags flags{};
  std::array<GstSeekType, 2> types{};
  std::array<gint64, 2> times{};
  gst_event_parse_seek(event, &rate, &format, &flags, &types[0], &times[0], &types[1], &times[1]);
  if (duration_ < 0 || format != GST_FORMAT_TIME || rate <= 0 ||
      (flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE) != 0)
    return false;
  const std::lock_guard lock(seek_mutex_);
  if (GST_PAD_MODE(sink_) != GST_PAD_MODE_PULL) return false;
  // Each sink sends the same seek.
  const guint32 seqnum = gst_event_get_seqnum(event);
  if (std::exchange(last_seek_, seqnum) == seqnum) return true;
  const auto flush = [&](GstEvent* each) {
    gst_event_set_seqnum(each, seqnum);
    gst_pad_push_event(sink_, gst_event_ref(each));
    gst_pad_event_default(sink_, GST_OBJECT(element_), each);
  };
  const bool flushes = (flags & GST_SEEK_FLAG_FLUSH) != 0;
  if (flushes) flush(gst_event_new_flush_start());
  gst_pad_pause_task(sink_);
  GST_PAD_STREAM_LOCK(sink_);
  if (flushes) flush(gst_event_new_flush_stop(TRUE));
  segment_.duration = duration_;
  segment_.position = std::max<guint64>(segment_.position, outputs_.position());
  const bool is_valid =
      gst_segment_do_seek(&segment_, rate, format, flags, types[0], times[0], types[1], times[1], nullptr);
  // The duration is found by sampling, and must not cut the stream short.
  segment_.duration = GST_CLOCK_TIME_NONE;
  const GstFlowReturn flow = reporting([&] {
    const ts::FileIndex::Place place = index_->place_before(ticks_of(static_cast<int64_t>(segment_.start)));
    offset_ = place.offset;
    reader_.restart(place.clock);
  });
  outputs_.set_segment(segment_, seqnum);
  start_pulling();
  GST_PAD_STREAM_UNLOCK(sink_);
  return is_valid && flow == GST_FLOW_OK;
}

bool TsDemuxSession::answer(GstQuery* query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) {
    gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
    gst_query_set_seeking(query, format, format == GST_FORMAT_TIME && duration_ >= 0, 0, duration_);
    return true;
  }
  const bool is_duration = GST_QUERY_TYPE(query) == GST_QUERY_DURATION;
  (is_duration ? gst_query_parse_duration : gst_query_parse_position)(query, &format, nullptr);
  const int64_t time = is_duration ? duration_.load() : outputs_.position();
  if (format != GST_FORMAT_TIME || time < 0) return false;
  (is_duration ? gst_query_set_duration : gst_query_set_position)(query, format, time);
  return true;
}

}  // namespace j2kcuda::gst
