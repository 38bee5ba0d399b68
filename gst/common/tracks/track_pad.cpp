#include "common/tracks/track_pad.h"

#include "common/element/logging.h"
#include "common/framing/frame_assembler.h"
#include "common/tracks/picture_caps.h"

namespace j2kcuda::gst {
namespace {

// Downstream takes the first field for the earlier one.
Mini<GstBuffer> with_fields_swapped(Mini<GstBuffer> frame) {
  std::vector<Mini<GstBuffer>> fields;
  FrameAssembler assembler([&](Mini<GstBuffer> field) {
    fields.push_back(std::move(field));
    return GST_FLOW_OK;
  });
  assembler.feed(Mini<GstBuffer>(gst_buffer_ref(frame.get())));
  assembler.drain();
  if (fields.size() != 2) return frame;
  return Mini<GstBuffer>(gst_buffer_append(fields[1].release(), fields[0].release()));
}

}  // namespace

TrackPad::TrackPad(GstElement* element, GstPad* pad, const TrackSettings& settings,
                   const std::string& stream_id, guint group)
    : element_(element),
      pad_(GST_PAD(gst_object_ref_sink(pad))),
      eye_(settings.eye),
      audio_channels_(settings.audio_channels) {
  gst_pad_set_active(pad, TRUE);
  GstEvent* start = gst_event_new_stream_start(stream_id.c_str());
  gst_event_set_group_id(start, group);
  gst_pad_push_event(pad, start);
}

void TrackPad::describe(const mxf::Track& track, GstBuffer* frame) {
  track_ = track;
  const mxf::Picture* picture = track.picture();
  const Mini<GstCaps> caps = picture
                                 ? picture_caps(track, picture->is_stereoscopic && eye_ == Eye::kBoth, frame)
                                 : layout_.emplace(*track.sound(), audio_channels_).caps();
  if (const Mini<GstCaps> last{gst_pad_get_current_caps(get())};
      last && gst_caps_is_equal(last.get(), caps.get()))
    return;
  J2K_DEBUG(element_, "output on ", GST_PAD_NAME(get()), ": ", caps_text(caps.get()));
  gst_pad_set_caps(get(), caps.get());
  if (!picture && track.sound()->unplaced > 0 && audio_channels_ == AudioChannels::kProgramme) {
    GST_ELEMENT_WARNING(
        element_, STREAM, FORMAT,
        ("The main sound field has channels whose labels are not known here (%d), and they are left out. "
         "audio-channels=all gives them.",
         track.sound()->unplaced),
        (nullptr));
  }
}

void TrackPad::begin_segment(const Seek& seek) {
  seek_ = seek;
  needs_segment_ = follows_gap_ = true;
  has_passed_stop_ = false;
}

void TrackPad::send_segment() {
  if (!std::exchange(needs_segment_, false)) return;
  gst_pad_push_event(get(), seek_.numbered(gst_event_new_segment(&seek_.segment)));
  if (!std::exchange(needs_language_, false) || !track_.sound() || track_.sound()->language.empty()) return;
  const std::string& language = track_.sound()->language;
  send(gst_event_new_tag(
      gst_tag_list_new(GST_TAG_LANGUAGE_CODE, language.substr(0, language.find('-')).c_str(), nullptr)));
}

void TrackPad::send(GstEvent* event) {
  send_segment();
  gst_pad_push_event(get(), seek_.numbered(event));
}

void TrackPad::end_segment(GstClockTime end) {
  send(seek_.is_of_segment()
           ? gst_event_new_segment_done(GST_FORMAT_TIME, static_cast<gint64>(seek_.last_time(end)))
           : gst_event_new_eos());
}

void TrackPad::find_allocator() {
  send_segment();
  const Mini<GstQuery> query(
      gst_query_new_allocation(Mini<GstCaps>(gst_pad_get_current_caps(get())).get(), FALSE));
  GstAllocator* offered = nullptr;
  if (gst_pad_peer_query(get(), query.get()) && gst_query_get_n_allocation_params(query.get()) > 0)
    gst_query_parse_nth_allocation_param(query.get(), 0, &offered, nullptr);
  allocator_ = Object<GstAllocator>(offered);
  // A flush cuts the query short.
  if (GST_PAD_IS_FLUSHING(get())) gst_pad_mark_reconfigure(get());
}

GstFlowReturn TrackPad::push_picture(uint64_t frame, Parts parts, const GstVideoTimeCode* timecode) {
  const mxf::Picture& picture = *track_.picture();
  const auto push = [&](Mini<GstBuffer>& bytes, guint flags) {
    return push_buffer(std::move(bytes), time_of_frame(frame, track_.frame_rate),
                       time_of_frame(frame + 1, track_.frame_rate), flags, timecode);
  };
  auto& [first, second] = parts;
  if (picture.is_stereoscopic) {
    if (eye_ != Eye::kBoth) return push(eye_ == Eye::kLeft ? first : second, 0);
    const GstFlowReturn flow =
        push(first, GST_VIDEO_BUFFER_FLAG_MULTIPLE_VIEW | GST_VIDEO_BUFFER_FLAG_FIRST_IN_BUNDLE);
    return flow == GST_FLOW_OK ? push(second, GST_VIDEO_BUFFER_FLAG_MULTIPLE_VIEW) : flow;
  }
  if (second) first.reset(gst_buffer_append(first.release(), second.release()));
  const bool wants_top_first = picture.scan == mxf::Scan::kSegmented || picture.shows_top_field_first;
  if (picture.scan != mxf::Scan::kProgressive && picture.stores_top_field_first != wants_top_first)
    first = with_fields_swapped(std::move(first));
  return push(first, 0);
}

GstFlowReturn TrackPad::push_sound(uint64_t first_sample, uint64_t samples, Mini<GstBuffer> stored) {
  const mxf::Sound& sound = *track_.sound();
  const mxf::Rational rate{sound.rate};
  const GstSegment& segment = seek_.segment;
  const uint64_t stop = frame_near(segment.stop, rate);
  const uint64_t begin =
      std::max(first_sample, frame_near(seek_.is_backward() ? segment.start : segment.position, rate));
  const uint64_t end = std::min(first_sample + samples, stop);
  has_passed_stop_ = first_sample >= stop;
  if (begin >= end) return GST_FLOW_OK;
  const guint flags = stored ? 0 : GST_BUFFER_FLAG_GAP;
  if (stored) {
    gst_buffer_resize(stored.get(), static_cast<gssize>((begin - first_sample) * sound.block_bytes()),
                      static_cast<gssize>((end - begin) * sound.block_bytes()));
  } else {
    stored = layout_->silence(end - begin);
  }
  if (!guarded([&] { stored = layout_->arrange(std::move(stored)); }).ok()) return GST_FLOW_ERROR;
  return push_buffer(std::move(stored), time_of_frame(begin, rate), time_of_frame(end, rate), flags);
}

void TrackPad::skip_pictures(uint64_t frame, uint64_t count) {
  const GstClockTime begin = time_of_frame(frame, track_.frame_rate);
  send(gst_event_new_gap(begin, time_of_frame(frame + count, track_.frame_rate) - begin));
  follows_gap_ = true;
}

// Played backwards, each buffer is a run of its own.
GstFlowReturn TrackPad::push_buffer(Mini<GstBuffer> buffer, GstClockTime begin, GstClockTime end, guint flags,
                                    const GstVideoTimeCode* timecode) {
  has_passed_stop_ = begin >= seek_.segment.stop;
  if (has_passed_stop_) return GST_FLOW_OK;
  send_segment();
  GstBuffer* stamped = gst_buffer_make_writable(buffer.release());
  GST_BUFFER_PTS(stamped) = GST_BUFFER_DTS(stamped) = begin;
  GST_BUFFER_DURATION(stamped) = end - begin;
  GST_BUFFER_OFFSET(stamped) = GST_BUFFER_OFFSET_END(stamped) = GST_BUFFER_OFFSET_NONE;
  GST_BUFFER_FLAGS(stamped) =
      flags | (std::exchange(follows_gap_, false) || seek_.is_backward() ? GST_BUFFER_FLAG_DISCONT : 0);
  if (timecode != nullptr) gst_buffer_add_video_time_code_meta(stamped, timecode);
  return gst_pad_push(get(), stamped);
}

}  // namespace j2kcuda::gst
