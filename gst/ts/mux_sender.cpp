#include "ts/mux_sender.h"

#include "common/element/logging.h"
#include "formats/ts/pes.h"

namespace j2kcuda::gst {

TsSender::TsSender(GstElement* element, GstPad* source, const TsMuxSettings& settings)
    : element_(element),
      source_(source),
      settings_(settings),
      bit_rate_(uint64_t{settings.bitrate} * 1000),
      pacer_(source, [source](GstBufferList* datagrams) { return gst_pad_push_list(source, datagrams); }),
      multiplexer_(bit_rate_, [this](Bytes datagram, ts::Ticks time) { add_datagram(datagram, time); }) {}

void TsSender::open_stream() {
  if (!gst_pad_has_current_caps(source_)) {
    const std::string id = take_string(g_strdup_printf("j2ktsmux-%08x", g_random_int()));
    gst_pad_push_event(source_, gst_event_new_stream_start(id.c_str()));
    gst_pad_push_event(source_, gst_event_new_caps(Mini<GstCaps>(gst_caps_from_string(kTsCaps)).get()));
  }
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(source_, gst_event_new_segment(&segment));
}

// The descriptor's bit rate is the level's or the stream's. Where neither is known, or a frame passes it, it
// becomes twice that frame's.
void TsSender::update_tables(const TsSlot& slot) {
  TsTables tables{settings_.programme_number, slot.format};
  for (const auto& [pid, pieces] : slot.sound) tables.sound_pids.push_back(pid);
  uint64_t needed = 0;
  for (const Bytes codestream : slot.frame ? slot.frame->coded->codestreams : std::vector<Bytes>())
    needed += 8 * codestream.size() * slot.format.frames / slot.format.seconds;
  const uint64_t level = ts::level_bit_rate(slot.format.rsiz);
  uint64_t most = bit_rate_ > 0 && level > 0 ? std::min(bit_rate_, level) : std::max(bit_rate_, level);
  if (tables_) most = std::max<uint64_t>(most, tables_->video.max_bit_rate);
  if (needed > most) most = bit_rate_ > 0 ? bit_rate_ : 2 * needed;
  tables.video.max_bit_rate = static_cast<uint32_t>(std::min<uint64_t>(most, UINT32_MAX));
  if (tables == tables_) return;
  set_tables(tables, version_++, multiplexer_);
  tables_ = std::move(tables);
}

GstFlowReturn TsSender::send(const TsSlot& slot) {
  if (bit_rate_ > 0 && bit_rate_ < ts::Multiplexer::kLeastBitRate)
    fail(StatusCode::kBadArgument, "bitrate must be 0, or at least 1000 kbit/s");
  if (!tables_) open_stream();
  if (slot.is_jump) multiplexer_.restart();
  // A frame takes up to a period to send, and live sound may come a period and a buffer after its frame. A
  // receiver may hold nothing for over a second.
  if (!tables_ || slot.is_jump) {
    const GstClockTime latency = slot.sound.empty() ? 0 : live_latency(source_).value_or(0);
    const ts::Ticks margin = std::max(40 * ts::kMillisecond, ticks_of(static_cast<int64_t>(latency)));
    delay_ =
        std::min((2 * (slot.end - slot.start) + margin) / ts::kMillisecond * ts::kMillisecond, ts::kSecond);
  }
  update_tables(slot);

  std::deque<std::vector<uint8_t>> made;
  std::vector<ts::Payload> payloads;
  if (slot.frame) {
    const std::vector<Bytes>& codestreams = slot.frame->coded->codestreams;
    ts::Payload& payload =
        payloads.emplace_back(ts::Payload{kVideoPid, {codestreams.begin(), codestreams.end()}});
    payload.pieces.push_front(
        made.emplace_back(ts::write_access_unit_header(tables_->video, slot.frame->timecode, codestreams)));
    payload.pieces.push_front(made.emplace_back(ts::write_pes_header(slot.frame->time + delay_, 0)));
  }
  for (const auto& [pid, pieces] : slot.sound) {
    for (const SoundPiece& piece : pieces) {
      const Bytes sound = made.emplace_back(ts::write_sound(piece.format, piece.samples, piece.position));
      // A frame and its sound have one stamp, though the frame may start between two samples.
      const ts::Ticks time =
          piece.position == sample_at(slot.start) ? slot.start : time_of_sample(piece.position);
      payloads.push_back(
          {pid, {made.emplace_back(ts::write_pes_header(time + delay_, sound.size())), sound}});
    }
  }
  pacer_.begin_frame(nanoseconds_of(slot.start));
  const ts::Ticks data_end = multiplexer_.send_slot(slot.start, slot.end, std::move(payloads));
  J2K_LOG(element_, slot.frame ? "frame" : "no frame", " at ", nanoseconds_of(slot.start), " ns");
  const GstFlowReturn flow = pacer_.flush();
  if (bit_rate_ > 0 && data_end > slot.start + delay_)
    fail(StatusCode::kBadArgument, "the pictures and sound do not fit in ", settings_.bitrate,
         " kbit/s; raise bitrate, or lower the encoder's");
  return flow;
}

void TsSender::add_datagram(Bytes datagram, ts::Ticks time) {
  GstBuffer* buffer = gst_buffer_new_allocate(nullptr, datagram.size(), nullptr);
  gst_buffer_fill(buffer, 0, datagram.data(), datagram.size());
  GST_BUFFER_PTS(buffer) = std::max<int64_t>(nanoseconds_of(time), 0);
  pacer_.add(buffer, nanoseconds_of(time));
}

}  // namespace j2kcuda::gst
