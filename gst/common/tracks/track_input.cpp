#include "common/tracks/track_input.h"

#include <gst/audio/audio.h>

#include <utility>

#include "common/caps/coded_caps.h"
#include "common/caps/video_formats.h"
#include "common/memory/mapped_buffer.h"

namespace j2kcuda::gst {
namespace {

void read_hdr_data(const GstCaps* caps, mxf::Picture& picture) {
  if (GstVideoMasteringDisplayInfo info; gst_video_mastering_display_info_from_caps(&info, caps)) {
    mxf::MasteringDisplay& display = picture.mastering_display.emplace();
    for (size_t i = 0; i < 3; ++i)
      display.primaries[i] = {info.display_primaries[i].x, info.display_primaries[i].y};
    display.white = {info.white_point.x, info.white_point.y};
    display.max_luminance = info.max_display_mastering_luminance;
    display.min_luminance = info.min_display_mastering_luminance;
  }
  if (GstVideoContentLightLevel level; gst_video_content_light_level_from_caps(&level, caps))
    picture.light_level = {level.max_content_light_level, level.max_frame_average_light_level};
}

mxf::PictureFormat picture_format_of(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  const auto fraction = [&](const char* name, mxf::Rational absent) {
    int numerator = 0;
    int denominator = 1;
    gst_structure_get_fraction(fields, name, &numerator, &denominator);
    return numerator > 0 ? mxf::Rational{numerator, denominator} : absent;
  };
  mxf::PictureFormat format{.hint = read_colour_hint(fields), .rate = fraction("framerate", {})};
  if (format.rate.numerator == 0)
    fail(StatusCode::kInvalid, "the pictures have no frame rate; give their caps one");
  mxf::Picture& picture = format.picture;
  picture.pixel_aspect = fraction("pixel-aspect-ratio", {1, 1});
  picture.display = read_display_area(fields);
  if (may_hold_fields(fields)) picture.scan = mxf::Scan::kInterlaced;
  picture.shows_top_field_first = stated_field_order(fields) != GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  const std::string views = string_field(fields, "multiview-mode");
  picture.is_stereoscopic = views == "frame-by-frame";
  if (!picture.is_stereoscopic && !views.empty() && views != "mono" && views != "left" && views != "right")
    fail(StatusCode::kInvalid, "stereoscopic pictures must come frame by frame, and not ", views);
  if (guint flags = 0; picture.is_stereoscopic &&
                       gst_structure_get_flagset(fields, "multiview-flags", &flags, nullptr) &&
                       (flags & GST_VIDEO_MULTIVIEW_FLAGS_RIGHT_VIEW_FIRST) != 0)
    fail(StatusCode::kInvalid, "the left eye must come first");
  read_hdr_data(caps, picture);
  return format;
}

mxf::SoundFormat sound_format_of(const GstCaps* caps) {
  using enum mxf::Speaker;
  GstAudioInfo info;
  if (!gst_audio_info_from_caps(&info, caps)) fail(StatusCode::kInvalid, "the sound's caps cannot be read");
  const std::span positions(info.position, info.channels);
  const auto has = [&](GstAudioChannelPosition position) {
    return std::ranges::count(positions, position) > 0;
  };
  // One pair, wherever it stands, is the surrounds of 5.1.
  const bool has_two_pairs =
      has(GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT) && has(GST_AUDIO_CHANNEL_POSITION_REAR_LEFT);
  const auto speaker_at = [&](GstAudioChannelPosition position) {
    switch (position) {
      case GST_AUDIO_CHANNEL_POSITION_NONE: return kUnknown;
      case GST_AUDIO_CHANNEL_POSITION_FRONT_LEFT: return kLeft;
      case GST_AUDIO_CHANNEL_POSITION_FRONT_RIGHT: return kRight;
      case GST_AUDIO_CHANNEL_POSITION_MONO:
      case GST_AUDIO_CHANNEL_POSITION_FRONT_CENTER: return kCentre;
      case GST_AUDIO_CHANNEL_POSITION_LFE1: return kLowFrequency;
      case GST_AUDIO_CHANNEL_POSITION_SIDE_LEFT: return has_two_pairs ? kLeftSide : kLeftSurround;
      case GST_AUDIO_CHANNEL_POSITION_SIDE_RIGHT: return has_two_pairs ? kRightSide : kRightSurround;
      case GST_AUDIO_CHANNEL_POSITION_REAR_LEFT: return has_two_pairs ? kLeftRear : kLeftSurround;
      case GST_AUDIO_CHANNEL_POSITION_REAR_RIGHT: return has_two_pairs ? kRightRear : kRightSurround;
      default:
        fail(StatusCode::kInvalid,
             "the sound has a loudspeaker that neither 5.1 nor 7.1 has; mix it with audioconvert");
    }
  };
  mxf::SoundFormat format{info.rate};
  std::ranges::transform(positions, std::back_inserter(format.speakers), speaker_at);
  return format;
}

bool are_alike(const mxf::PictureFormat& a, const mxf::PictureFormat& b) {
  const auto traits = [](const mxf::PictureFormat& format) {
    const mxf::Picture& picture = format.picture;
    return std::tie(format.rate, format.hint.model, format.hint.signal, picture.scan, picture.is_stereoscopic,
                    picture.shows_top_field_first, picture.pixel_aspect, picture.display);
  };
  return traits(a) == traits(b);
}

// It keeps the buffer mapped.
struct HeldBuffer {
  explicit HeldBuffer(GstBuffer* buffer) : owner(gst_buffer_ref(buffer)), mapped(buffer) {}

  const Mini<GstBuffer> owner;
  const MappedBuffer mapped;
  std::shared_ptr<void> other_eye;
};

}  // namespace

void TrackInput::set_caps(const GstCaps* caps) {
  if (gst_structure_has_name(gst_caps_get_structure(caps, 0), "audio/x-raw")) {
    const mxf::SoundFormat format = sound_format_of(caps);
    if (has_begun_ && format != sound_)
      fail(StatusCode::kInvalid, "the sound's rate or channels change; fix them with a caps filter");
    sound_ = format;
    picture_.reset();
    return;
  }
  const mxf::PictureFormat format = picture_format_of(caps);
  if (has_begun_ && !(picture_ && are_alike(format, *picture_)))
    fail(StatusCode::kInvalid, "the pictures' rate, shape or colour changes; fix them with a caps filter");
  picture_ = format;
}

void TrackInput::add(GstBuffer* buffer, const GstSegment& segment) {
  if (!picture_ && !sound_) fail(StatusCode::kInvalid, "data has come before any caps; add a parser");
  std::optional<double> time;
  if (segment.format == GST_FORMAT_TIME && GST_BUFFER_PTS_IS_VALID(buffer)) {
    if (segment.rate < 0) fail(StatusCode::kInvalid, "a stream that plays backwards cannot be written");
    guint64 running = 0;
    const int sign =
        gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer), &running);
    if (sign != 0) time = sign * static_cast<double>(running) / GST_SECOND / speed_;
  }
  picture_ ? add_picture(buffer, time) : add_sound(MappedBuffer(buffer).bytes(), time);
}

// In seconds.
double TrackInput::written() const {
  if (picture_) return static_cast<double>(frames_) / picture_->rate.value();
  return sound_
             ? static_cast<double>(sound_bytes_) / static_cast<double>(sound_->block_bytes() * sound_->rate)
             : 0;
}

// Against all that has been written, so that small errors cannot add up.
double TrackInput::lateness(std::optional<double> time) {
  if (time && !origin_) origin_ = *time - written();
  return time ? *time - *origin_ - written() : 0;
}

void TrackInput::add_picture(GstBuffer* buffer, std::optional<double> time) {
  const auto held = std::make_shared<HeldBuffer>(buffer);
  const mxf::Picture& picture = picture_->picture;
  package::CodedFrame frame{
      mxf::codestreams_in(held->mapped.bytes(), picture.scan != mxf::Scan::kProgressive), held};
  if (left_eye_) {
    if (GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_FIRST_IN_BUNDLE))
      fail(StatusCode::kInvalid, "frame ", frames_ - 1, " has no right eye");
    frame.codestreams.insert(frame.codestreams.begin(), left_eye_->codestreams.front());
    held->other_eye = std::exchange(left_eye_, {})->owner;
    return receiver_.add_picture(std::move(frame));
  }
  // A track has no timestamps, so a missing frame would put all that follows out of step with the sound.
  const double period = 1 / picture_->rate.value();
  if (const double late = lateness(time); std::abs(late) > 0.6 * period)
    fail(StatusCode::kInvalid, "frame ", frames_, " comes at ", *time, " s and not at ", *time - late,
         " s; a track needs every frame at a constant rate, so add videorate before the encoder, or give the "
         "script --rate");
  ++frames_;
  if (!std::exchange(has_begun_, true)) {
    if (const GstVideoTimeCodeMeta* meta = gst_buffer_get_video_time_code_meta(buffer);
        meta != nullptr && gst_video_time_code_is_valid(&meta->tc) &&
        picture_->rate == mxf::Rational{meta->tc.config.fps_n, meta->tc.config.fps_d}) {
      picture_->start = {gst_video_time_code_frames_since_daily_jam(&meta->tc),
                         (meta->tc.config.flags & GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME) != 0};
    }
    receiver_.begin_pictures(*picture_, time.value_or(0));
  }
  if (picture.is_stereoscopic) {
    left_eye_ = std::move(frame);
  } else {
    receiver_.add_picture(std::move(frame));
  }
}

// Gaps become silence and overlaps are cut, so that the sound stays in step.
void TrackInput::add_sound(Bytes samples, std::optional<double> time) {
  constexpr double kJitter = 0.015;
  constexpr double kLongestGap = 3600;
  if (!std::exchange(has_begun_, true)) receiver_.begin_sound(*sound_, time.value_or(0));
  const size_t block = sound_->block_bytes();
  const double gap = lateness(time);
  if (gap > kLongestGap)
    fail(StatusCode::kInvalid, "the sound has a gap of over an hour; correct its timestamps");
  size_t bytes = std::abs(gap) > kJitter ? block * std::llround(std::abs(gap) * sound_->rate) : 0;
  if (gap < 0) samples = samples.subspan(std::min(std::exchange(bytes, 0), samples.size()));
  sound_bytes_ += bytes + samples.size();
  for (std::vector<uint8_t> silence; bytes > 0; bytes -= silence.size()) {
    silence.resize(std::min(bytes, 4096 * block));
    receiver_.add_sound(silence);
  }
  receiver_.add_sound(samples);
}

void TrackInput::end() const {
  if (left_eye_) fail(StatusCode::kInvalid, "the last frame has no right eye");
}

PipelineErrors::PipelineErrors(GstElement* element) {
  Object<GstObject> top(GST_OBJECT(gst_object_ref(element)));
  while (GstObject* parent = gst_object_get_parent(top.get())) top.reset(parent);
  bus_.reset(gst_element_get_bus(GST_ELEMENT(top.get())));
  if (!bus_) return;
  gst_bus_enable_sync_message_emission(bus_.get());
  void (*const note)(GstBus*, GstMessage*, Flag*) = [](GstBus*, GstMessage*, Flag* flag) { **flag = true; };
  handler_ = g_signal_connect_data(
      bus_.get(), "sync-message::error", G_CALLBACK(note), new Flag(has_failed_),
      [](gpointer flag, GClosure*) { delete static_cast<Flag*>(flag); }, GConnectFlags{});
}

PipelineErrors::~PipelineErrors() {
  if (!bus_) return;
  g_signal_handler_disconnect(bus_.get(), handler_);
  gst_bus_disable_sync_message_emission(bus_.get());
}

void PipelineErrors::check() const {
  if (*has_failed_) fail(StatusCode::kInvalid, "it is left unfinished, since the pipeline has failed");
}

bool try_writing(GstElement* element, const std::function<void()>& work) {
  const Status status = guarded(work);
  if (status.code == StatusCode::kBadArgument) {
    GST_ELEMENT_ERROR(element, RESOURCE, WRITE, ("%s", status.message.c_str()), (nullptr));
  } else if (!status.ok() && status.code != StatusCode::kCancelled) {
    GST_ELEMENT_ERROR(element, STREAM, MUX, ("%s", status.message.c_str()), (nullptr));
  }
  return status.ok();
}

}  // namespace j2kcuda::gst
