#include "ts/video_caps.h"

#include "common/caps/transport_caps.h"

namespace j2kcuda::gst {
namespace {

// GStreamer's primaries are red, green and blue, and the descriptor's green, blue and red.
auto chromaticities_of(GstVideoMasteringDisplayInfo& info) {
  auto& [red, green, blue] = info.display_primaries;
  return std::array{&green.x,           &green.y, &blue.x, &blue.y, &red.x, &red.y, &info.white_point.x,
                    &info.white_point.y};
}

void write_mastering(const ts::Mastering& display, GstStructure* caps) {
  GstVideoMasteringDisplayInfo info{};
  for (size_t i = 0; guint16 * value : chromaticities_of(info)) *value = display.chromaticities.at(i++);
  info.max_display_mastering_luminance = display.most_luminance;
  info.min_display_mastering_luminance = display.least_luminance;
  if (display.most_luminance > 0)
    gst_structure_set(caps, kMasteringField, G_TYPE_STRING,
                      take_string(gst_video_mastering_display_info_to_string(&info)).c_str(), nullptr);
  if (display.max_cll > 0)
    gst_structure_set(caps, kLightLevelField, G_TYPE_STRING,
                      concat(display.max_cll, ":", display.max_fall).c_str(), nullptr);
}

std::optional<ts::Mastering> read_mastering(const GstStructure* caps) {
  GstVideoMasteringDisplayInfo info{};
  GstVideoContentLightLevel level{};
  const std::string display_text = string_field(caps, kMasteringField);
  const std::string level_text = string_field(caps, kLightLevelField);
  const bool has_display =
      !display_text.empty() && gst_video_mastering_display_info_from_string(&info, display_text.c_str());
  const bool has_level =
      !level_text.empty() && gst_video_content_light_level_from_string(&level, level_text.c_str());
  if (!has_display && !has_level) return std::nullopt;
  ts::Mastering display{{},
                        info.max_display_mastering_luminance,
                        info.min_display_mastering_luminance,
                        level.max_content_light_level,
                        level.max_frame_average_light_level};
  for (size_t i = 0; const guint16* value : chromaticities_of(info)) display.chromaticities.at(i++) = *value;
  return display;
}

// Of them all together; 0 if one cannot be read.
int64_t lines_of(std::span<const Bytes> codestreams) {
  int64_t lines = 0;
  for (const Bytes codestream : codestreams) {
    const std::vector<Rect> areas = survey_sample(MemorySource(codestream));
    if (areas.empty()) return 0;
    lines += areas[0].height();
  }
  return lines;
}

}  // namespace

Structure container_caps(const ts::AccessUnit& frame) {
  const ts::VideoFormat& format = frame.format;
  if (format.stripes > 1 && format.is_interlaced)
    fail(StatusCode::kUnsupported, "interlaced pictures in stripes are not supported");
  Structure caps(gst_structure_new(format.stripes > 1 ? kStripedMediaType : kCodedMediaTypes[0], "framerate",
                                   GST_TYPE_FRACTION, format.seconds > 0 ? format.frames : 0,
                                   std::max<int>(format.seconds, 1), nullptr));
  if (format.is_interlaced) {
    write_fields(format.is_bottom_first ? GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST
                                        : GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST,
                 caps.get());
  }
  if (format.stripes > 1) {
    const int64_t lines = format.height > 0 ? format.height : lines_of(frame.codestreams);
    gst_structure_set(caps.get(), "num-stripes", G_TYPE_INT, format.stripes, "height", G_TYPE_INT,
                      static_cast<int>(std::clamp<int64_t>(lines, 0, limits::kMaxSide)), nullptr);
    if (format.stripe_height > 0)
      gst_structure_set(caps.get(), "stripe-height", G_TYPE_INT, int{format.stripe_height}, nullptr);
  }
  // GStreamer's muxer calls everything sRGB that it has no code for, so that code is no evidence.
  if (format.is_xyz) {
    write_signal({Signal::kPrimariesXyz}, caps.get());
  } else if (format.signal && *format.signal != Signal{1, Signal::kTransferSrgb, Signal::kMatrixRgb}) {
    write_signal(*format.signal, caps.get());
  }
  if (format.mastering) write_mastering(*format.mastering, caps.get());
  return caps;
}

ts::VideoFormat video_format(const FrameToSend& frame, const FrameDescriber& described,
                             const GstStructure* caps) {
  const auto [frames, seconds] = frame_rate_of(caps);
  if (frames == 0)
    fail(StatusCode::kBadArgument,
         "MPEG-TS needs a frame rate, and the caps have none; add one with capssetter");
  if (frames < seconds || frames > UINT16_MAX || frames / seconds > 255)
    fail(StatusCode::kBadArgument, "MPEG-TS cannot carry ", frames, "/", seconds,
         " frames a second; it takes 1 to 255, with a numerator of at most 65535, such as 30000/1001");
  const bool is_striped = frame.frame.arrangement == Arrangement::kStripes;
  const Rect& area = described.size().canvas.area;
  if (is_striped && (frame.codestreams.size() > 256 || area.height() > UINT16_MAX))
    fail(StatusCode::kBadArgument, "MPEG-TS carries at most 256 stripes of 65535 lines");
  return {.rsiz = static_cast<uint16_t>(described.size().rsiz),
          .width = static_cast<uint32_t>(area.x1),
          .height = static_cast<uint32_t>(is_striped ? lines_of(frame.codestreams) : area.y1),
          .frames = static_cast<uint16_t>(frames),
          .seconds = static_cast<uint16_t>(seconds),
          .signal = described.known_signal(),
          .is_xyz = described.colour().model == ColourModel::kXyz,
          .is_interlaced = has_fields(frame.frame.arrangement),
          .is_bottom_first = frame.frame.arrangement == Arrangement::kBottomFieldFirst,
          .stripes = is_striped ? static_cast<int>(frame.codestreams.size()) : 1,
          .stripe_height = static_cast<uint16_t>(is_striped ? area.height() : 0),
          .mastering = read_mastering(caps)};
}

}  // namespace j2kcuda::gst
