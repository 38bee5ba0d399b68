#include "common/tracks/picture_caps.h"

#include "common/caps/coded_caps.h"
#include "common/caps/video_formats.h"
#include "common/framing/container_labels.h"
#include "common/memory/mapped_buffer.h"
#include "formats/j2k/profiles.h"
#include "formats/mxf/descriptors.h"

namespace j2kcuda::gst {
namespace {

void set_string(GstStructure* caps, const char* name, const std::string& value) {
  gst_structure_set(caps, name, G_TYPE_STRING, value.c_str(), nullptr);
}

void set_fraction(GstStructure* caps, const char* name, const mxf::Rational& value) {
  gst_structure_set(caps, name, GST_TYPE_FRACTION, static_cast<int>(value.numerator),
                    static_cast<int>(value.denominator), nullptr);
}

void add_scan(const mxf::Track& track, GstStructure* caps) {
  const mxf::Picture& picture = *track.picture();
  const bool is_interlaced = picture.scan == mxf::Scan::kInterlaced;
  set_string(caps, "interlace-mode", is_interlaced ? "interleaved" : "progressive");
  if (is_interlaced)
    set_string(caps, "field-order", picture.shows_top_field_first ? "top-field-first" : "bottom-field-first");
  if (picture.scan != mxf::Scan::kProgressive) gst_structure_set(caps, "fields", G_TYPE_INT, 2, nullptr);
  if (picture.width > 0 && picture.height > 0)
    gst_structure_set(caps, "width", G_TYPE_INT, picture.width, "height", G_TYPE_INT, picture.height,
                      nullptr);
}

void add_colour(const mxf::Picture& picture, GstStructure* caps) {
  if (picture.model) set_string(caps, "colorspace", picture.model == ColourModel::kYcbcr ? "sYUV" : "sRGB");
  set_string(caps, "colorimetry",
             coded_colorimetry(picture.model.value_or(ColourModel::kRgb), picture.signal));
  if (picture.siting) set_string(caps, "chroma-site", siting_name(*picture.siting));
  if (picture.model == ColourModel::kXyz) set_string(caps, kComponentsField, "xyz");
  if (const auto& display = picture.mastering_display) {
    GstVideoMasteringDisplayInfo info;
    gst_video_mastering_display_info_init(&info);
    for (size_t i = 0; i < 3; ++i)
      info.display_primaries[i] = {display->primaries[i][0], display->primaries[i][1]};
    info.white_point = {display->white[0], display->white[1]};
    info.max_display_mastering_luminance = display->max_luminance;
    info.min_display_mastering_luminance = display->min_luminance;
    set_string(caps, kMasteringField, take_string(gst_video_mastering_display_info_to_string(&info)));
  }
  if (const auto& level = picture.light_level)
    set_string(caps, kLightLevelField, concat(level->content, ":", level->frame_average));
}

}  // namespace

Mini<GstCaps> picture_caps(const mxf::Track& track, bool has_both_eyes, GstBuffer* frame) {
  const mxf::Picture& picture = *track.picture();
  Structure caps(gst_structure_new("image/x-jpc", "alignment", G_TYPE_STRING, "frame", nullptr));
  set_fraction(caps.get(), "framerate", track.frame_rate);
  set_fraction(caps.get(), "pixel-aspect-ratio", picture.pixel_aspect);
  add_scan(track, caps.get());
  add_colour(picture, caps.get());
  set_string(caps.get(), kProfileField, kProfileNames.at(static_cast<size_t>(picture.profile)));
  if (has_both_eyes) {
    set_string(caps.get(), "multiview-mode", "frame-by-frame");
    gst_structure_set(caps.get(), "multiview-flags", GST_TYPE_VIDEO_MULTIVIEW_FLAGSET,
                      GST_VIDEO_MULTIVIEW_FLAGS_NONE, GST_FLAG_SET_MASK_EXACT, "views", G_TYPE_INT, 2,
                      nullptr);
  }
  guarded([&] {
    if (frame == nullptr) return;
    recognise_fields(frame, caps.get());
    const MappedBuffer mapped(frame);
    const Header header = HeaderReader().read(mapped.bytes());
    caps = describe_frame(caps.get(), header, describe_colour(header, colour_hint_under(caps.get(), header)));
    const Window shown =
        mxf::shown_part(picture, int_field(caps.get(), "width"), int_field(caps.get(), "height"));
    if (shown.width > 0) write_display_area(shown, caps.get());
  });
  return Mini<GstCaps>(gst_caps_fixate(gst_caps_new_full(caps.release(), nullptr)));
}

}  // namespace j2kcuda::gst
