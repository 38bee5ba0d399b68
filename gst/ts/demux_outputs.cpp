#include "ts/demux_outputs.h"

#include <gst/audio/audio.h>

#include "common/caps/transport_caps.h"
#include "common/element/logging.h"
#include "common/memory/wrapped_bytes.h"
#include "ts/stream_caps.h"
#include "ts/video_caps.h"

namespace j2kcuda::gst {
namespace {

constexpr int kVideoTrack = ProgrammeReader::kVideoTrack;

void add_timecode(const ts::Timecode& code, const ts::VideoFormat& format, GstBuffer* buffer) {
  if (format.frames == 0 || format.seconds == 0) return;
  GstVideoTimeCode timecode{};
  gst_video_time_code_init(
      &timecode, format.frames, format.seconds, nullptr,
      format.is_interlaced ? GST_VIDEO_TIME_CODE_FLAGS_INTERLACED : GST_VIDEO_TIME_CODE_FLAGS_NONE, code[0],
      code[1], code[2], code[3], format.is_interlaced ? 1 : 0);
  if (gst_video_time_code_is_valid(&timecode)) gst_buffer_add_video_time_code_meta(buffer, &timecode);
}

}  // namespace

TsOutputs::TsOutputs(GstElement* element, MakePad make_pad)
    : element_(element), make_pad_(std::move(make_pad)) {
  gst_segment_init(&segment_, GST_FORMAT_TIME);
  for (int index = 0; index < kMostSoundPads; ++index) {
    if (Object<GstPad> pad = pad_named(element, sound_pad_name(index))) requested_[index] = std::move(pad);
  }
}

void TsOutputs::expect(std::vector<ts::SoundFormat> sounds, int64_t frame_step) {
  expected_sounds_ = std::move(sounds);
  frame_step_ = frame_step;
}

void TsOutputs::warn_once(const std::string& text) {
  if (warnings_.insert(text).second)
    GST_ELEMENT_WARNING(element_, STREAM, DEMUX, ("%s", text.c_str()), (nullptr));
}

GstFlowReturn TsOutputs::push(const TsProgramme& programme, int track, ts::Unit unit,
                              std::optional<ts::Ticks> ticks) {
  if (programme.has_other_sound) warn_once("Sound that is not SMPTE 302M is skipped; tsdemux can give it.");
  // decodebin takes a pad that comes after no-more-pads for a new programme, and stalls until the old one
  // ends.
  if (track != kVideoTrack && has_all_pads_ && !tracks_.contains(track)) {
    warn_once(concat("Sound that joins the programme later is skipped. To get it, name the pad ",
                     sound_pad_name(track), " of j2ktsdemux."));
    return GST_FLOW_OK;
  }
  bytes_ += unit.bytes.size();
  const std::optional<int64_t> time = ticks ? std::optional(nanoseconds_of(*ticks)) : std::nullopt;
  tracks_[track].is_discontinuous |= unit.follows_loss;
  const GstFlowReturn flow = track == kVideoTrack ? push_frame(programme.video, std::move(unit), time)
                                                  : push_sound(track, unit, time);
  if (time) keep_pads_together(programme, *time);
  if (std::ranges::all_of(tracks_, [](const auto& each) { return each.second.is_past_end; }))
    return GST_FLOW_EOS;
  // The pad that the application waits for may be yet to come.
  return flow == GST_FLOW_NOT_LINKED && !has_all_pads_ ? GST_FLOW_OK : flow;
}

GstFlowReturn TsOutputs::push_frame(const ts::VideoFormat& described, ts::Unit unit,
                                    std::optional<int64_t> time) {
  Track& track = tracks_[kVideoTrack];
  const size_t header_size = unit.header.size;
  const SharedBytes bytes = share_bytes(std::move(unit.bytes));
  ts::AccessUnit frame = ts::read_access_unit(Bytes(*bytes).subspan(header_size), described);
  const Structure container = container_caps(frame);
  // Without a header, only a whole frame shows how many fields there are.
  const bool keeps_caps =
      !frame.has_header && (unit.is_cut || !frame.is_whole) && describer_.caps() != nullptr;
  bool has_changed = false;
  if (!frame.codestreams.empty() && !keeps_caps)
    guarded([&] { has_changed = describer_.describe(container.get(), frame.codestreams[0]); });
  if (frame.codestreams.empty() || describer_.caps() == nullptr) {
    J2K_DEBUG(element_, "a frame with no readable header is dropped");
    track.is_discontinuous = true;
    return GST_FLOW_OK;
  }
  if (has_changed) set_caps(kVideoTrack, describer_.caps());
  const GstStructure* caps = gst_caps_get_structure(describer_.caps(), 0);
  const auto period = static_cast<int64_t>(frame_period(caps));
  if (!time && period > 0) time = track.end;
  // Without a rate, only the frame that a seek lands in gets a duration.
  const int64_t duration =
      period == 0 && time && *time < static_cast<int64_t>(segment_.start) ? frame_step_ : period;
  if (!is_in_segment(track, time, duration)) return GST_FLOW_OK;

  // A lone field stands in for its partner, so that nothing downstream pairs it with the next frame's.
  const bool has_two_fields = int_field(caps, "fields") == 2;
  if (has_two_fields && frame.codestreams.size() == 1) {
    frame.codestreams.push_back(frame.codestreams[0]);
    frame.is_whole = false;
  }
  GstFlowReturn flow = GST_FLOW_OK;
  for (size_t i = 0; i < (has_two_fields ? 1 : frame.codestreams.size()) && goes_on(flow); ++i) {
    GstBuffer* buffer = wrap_bytes(bytes, frame.codestreams[i]);
    if (has_two_fields) buffer = gst_buffer_append(buffer, wrap_bytes(bytes, frame.codestreams[1]));
    if (time) GST_BUFFER_PTS(buffer) = std::max<int64_t>(*time, 0);
    if (duration > 0) GST_BUFFER_DURATION(buffer) = duration;
    if (!frame.is_whole) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_CORRUPTED);
    if (frame.timecode) add_timecode(*frame.timecode, frame.format, buffer);
    flow = push_buffer(track, buffer);
  }
  return flow;
}

GstFlowReturn TsOutputs::push_sound(int index, const ts::Unit& unit, std::optional<int64_t> time) {
  Track& track = tracks_[index];
  ts::Sound sound;
  guarded([&] { sound = ts::read_sound(unit.payload()); });
  // After a loss that the counter missed, the unit is only short, and nothing tells where its samples belong.
  if (sound.samples.empty() || unit.is_cut) {
    track.is_discontinuous = true;
    return GST_FLOW_OK;
  }
  set_sound_caps(index, sound.format);
  const size_t instant = sound.format.bytes_per_instant();
  const auto duration = static_cast<int64_t>(sound.samples.size() / instant * GST_SECOND / ts::kSampleRate);
  if (!time) time = track.end;
  if (!is_in_segment(track, time, duration)) return GST_FLOW_OK;
  const SharedBytes samples = share_bytes(std::move(sound.samples));
  GstBuffer* buffer = wrap_bytes(samples, *samples);
  if (time) GST_BUFFER_PTS(buffer) = std::max<int64_t>(*time, 0);
  GST_BUFFER_DURATION(buffer) = duration;
  buffer = gst_audio_buffer_clip(buffer, &segment_, ts::kSampleRate, static_cast<gint>(instant));
  return buffer != nullptr ? push_buffer(track, buffer) : GST_FLOW_OK;
}

void TsOutputs::set_sound_caps(int index, const ts::SoundFormat& format) {
  if (std::exchange(tracks_[index].sound, format) == format) return;
  // The pairs say nothing of loudspeakers.
  const Mini<GstCaps> caps(gst_caps_from_string(
      concat("audio/x-raw, layout=interleaved, format=S", format.depth, "LE, rate=", ts::kSampleRate,
             ", channels=", format.channels, ", channel-mask=(bitmask)", format.channels == 2 ? 3 : 0)
          .c_str()));
  set_caps(index, caps.get());
}

void TsOutputs::set_caps(int index, GstCaps* caps) {
  J2K_DEBUG(element_, "output: ", caps_text(caps));
  Object<GstPad>& owner = tracks_[index].pad;
  if (owner) {
    gst_pad_push_event(owner.get(), gst_event_new_caps(caps));
    return;
  }
  const bool is_requested = requested_.contains(index);
  GstPad* pad = is_requested           ? requested_[index].get()
                : index == kVideoTrack ? make_pad_("video", "video")
                                       : make_pad_("audio_%u", sound_pad_name(index));
  owner.reset(GST_PAD(gst_object_ref(pad)));
  gst_pad_set_active(pad, TRUE);
  // decodebin orders the streams by their ids.
  GstEvent* start = gst_event_new_stream_start(
      take_string(gst_pad_create_stream_id_printf(pad, element_, "%02d", index + 1)).c_str());
  gst_event_set_group_id(start, group_);
  gst_pad_push_event(pad, start);
  gst_pad_push_event(pad, gst_event_new_caps(caps));
  gst_flow_combiner_add_pad(flows_.get(), pad);
  gst_flow_combiner_reset(flows_.get());  // It remembers NOT_LINKED from before this pad.
  if (!is_requested) gst_element_add_pad(element_, pad);
}

// Opens the sound pads from index `first` on that are expected or requested and have had no sound. A gap
// event needs caps, so a pad says 24-bit stereo unless the survey of a file has found its format.
void TsOutputs::open_silent_pads(size_t first) {
  for (auto index = static_cast<int>(first); index < kMostSoundPads; ++index) {
    const bool is_expected = std::cmp_less(index, expected_sounds_.size());
    if ((!is_expected && !requested_.contains(index)) || tracks_[index].pad) continue;
    if (!is_expected)
      warn_once(concat("The programme has no SMPTE 302M sound for the pad ", sound_pad_name(index), "."));
    set_sound_caps(index, is_expected && expected_sounds_[index].channels > 0 ? expected_sounds_[index]
                                                                              : ts::SoundFormat{2, 24});
  }
}

void TsOutputs::set_segment(const GstSegment& segment, guint32 seqnum) {
  segment_ = segment;
  seqnum_ = seqnum;
  position_ = static_cast<int64_t>(segment.start);
  gst_flow_combiner_reset(flows_.get());
  for (auto& [index, track] : tracks_) track = {.pad = std::move(track.pad), .sound = track.sound};
  first_time_.reset();
  bytes_ = 0;
}

void TsOutputs::open_segment(Track& track) {
  if (!std::exchange(track.needs_segment, false)) return;
  GstEvent* event = gst_event_new_segment(&segment_);
  if (seqnum_ != GST_SEQNUM_INVALID) gst_event_set_seqnum(event, seqnum_);
  gst_pad_push_event(track.pad.get(), event);
}

bool TsOutputs::is_in_segment(Track& track, std::optional<int64_t> time, int64_t duration) {
  constexpr int64_t kStampError = GST_SECOND / 90'000;
  if (!time) return true;
  track.end = *time + duration;
  track.is_past_end =
      GST_CLOCK_TIME_IS_VALID(segment_.stop) && *time + kStampError >= static_cast<int64_t>(segment_.stop);
  const auto start = static_cast<int64_t>(segment_.start);
  return !track.is_past_end && (*time + kStampError >= start || *track.end > start + kStampError);
}

GstFlowReturn TsOutputs::push_buffer(Track& track, GstBuffer* buffer) {
  open_segment(track);
  if (std::exchange(track.is_discontinuous, false)) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  if (GST_BUFFER_PTS_IS_VALID(buffer))
    position_ = std::max(position_.load(), static_cast<int64_t>(GST_BUFFER_PTS(buffer)));
  J2K_LOG(element_, GST_PAD_NAME(track.pad.get()), " at ", time_text(GST_BUFFER_PTS(buffer)), " has ",
          gst_buffer_get_size(buffer), " bytes");
  return gst_flow_combiner_update_pad_flow(flows_.get(), track.pad.get(),
                                           gst_pad_push(track.pad.get(), buffer));
}

void TsOutputs::open_pads(const TsProgramme& programme, bool has_waited) {
  const size_t listed = programme.sound_pids.size();
  expected_sounds_.resize(std::max(expected_sounds_.size(), listed));
  open_silent_pads(has_waited ? 0 : listed);
  const auto has_pad = [&](int index) { return tracks_.contains(index) && tracks_[index].pad; };
  if (has_waited && programme.video_pid && !has_pad(kVideoTrack)) {
    Structure stated = container_caps({.format = programme.video});
    gst_structure_set(stated.get(), "parsed", G_TYPE_BOOLEAN, TRUE, nullptr);
    set_caps(kVideoTrack, Mini<GstCaps>(gst_caps_new_full(stated.release(), nullptr)).get());
  }
  const bool awaits_video = (programme.video_pid || !programme.unnamed_pids.empty()) && !has_waited;
  has_all_pads_ = has_pad(kVideoTrack) || (!awaits_video && listed > 0);
  for (int index = 0; std::cmp_less(index, listed); ++index) has_all_pads_ &= has_pad(index);
  if (has_all_pads_) gst_element_no_more_pads(element_);
}

// A stream may never come, or may stop, and nothing downstream should wait for it.
void TsOutputs::keep_pads_together(const TsProgramme& programme, int64_t time) {
  // A queue holds a second, or 10 MB.
  constexpr int64_t kLongestLag = GST_SECOND * 3 / 4;
  constexpr size_t kMostBytes = 8 << 20;
  if (!first_time_) first_time_ = time;
  const int64_t waited = time - *first_time_;
  const bool has_waited = waited >= kLongestLag || (bytes_ > kMostBytes && waited > GST_SECOND / 10);
  const size_t listed = programme.sound_pids.size();
  if (!has_all_pads_) open_pads(programme, has_waited);
  for (auto& [index, track] : tracks_) {
    if (!track.pad) continue;
    const int64_t lag = std::cmp_greater_equal(index, listed) ? 0 : kLongestLag;
    const int64_t end = std::max(track.end.value_or(0), static_cast<int64_t>(segment_.start));
    const bool holds_up_start = track.needs_segment && (has_waited || lag == 0) && time >= end;
    if (time - end <= lag && !holds_up_start) continue;
    if (!is_in_segment(track, end, std::max<int64_t>(time - end - lag * 3 / 4, 0))) continue;
    open_segment(track);
    gst_pad_push_event(track.pad.get(), gst_event_new_gap(end, *track.end - end));
    track.is_discontinuous = true;
  }
}

bool TsOutputs::end(Mini<GstEvent> event) {
  if (seqnum_ != GST_SEQNUM_INVALID && gst_event_is_writable(event.get()))
    gst_event_set_seqnum(event.get(), seqnum_);
  std::erase_if(tracks_, [](const auto& each) { return each.second.pad == nullptr; });
  if (tracks_.empty()) return false;
  open_silent_pads(0);
  if (!std::exchange(has_all_pads_, true)) gst_element_no_more_pads(element_);
  for (auto& [index, track] : tracks_) {
    open_segment(track);
    gst_pad_push_event(track.pad.get(), gst_event_ref(event.get()));
  }
  return true;
}

void TsOutputs::remove_pads() {
  gst_flow_combiner_clear(flows_.get());
  for (const auto& [index, track] : std::exchange(tracks_, {})) {
    if (track.pad && !requested_.contains(index)) gst_element_remove_pad(element_, track.pad.get());
  }
}

}  // namespace j2kcuda::gst
