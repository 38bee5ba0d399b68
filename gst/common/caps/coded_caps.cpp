#include "common/caps/coded_caps.h"

#include "common/caps/video_formats.h"
#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

// As a list, since rtpj2kpay and jpeg2000parse spell one of them differently.
const char* sampling_of(const std::vector<Component>& components, ColourModel model) {
  if (components.size() < 3) return "GRAYSCALE";
  if (model != ColourModel::kYcbcr) return components.size() == 4 ? "RGBA" : "RGB";
  if (components.size() == 4) return R"({"YCbCrA-4:4:4:4", YCbCrA})";
  const int dx = components[1].dx / components[0].dx;
  const bool halves_rows = components[1].dy > components[0].dy;
  if (dx > 2) return halves_rows ? "YCbCr-4:1:0" : "YCbCr-4:1:1";
  return halves_rows ? "YCbCr-4:2:0" : dx == 2 ? "YCbCr-4:2:2" : "YCbCr-4:4:4";
}

bool is_stripe(const GstStructure* caps) { return gst_structure_has_name(caps, kStripedMediaType); }

// 0 if the caps do not say it.
int64_t frame_lines(const GstStructure* container, const Header& header) {
  const int64_t lines = header.layout->size.canvas.area.height();
  if (is_stripe(container)) return int_field(container, "height");
  if (!is_field(container, lines)) return lines;
  // The top field may have a line more than the other.
  const int stated = int_field(container, "height");
  return std::abs(stated - 2 * lines) == 1 ? stated : 2 * lines;
}

}  // namespace

int int_field(const GstStructure* caps, const char* name) {
  int value = 0;
  return caps != nullptr && gst_structure_get_int(caps, name, &value) ? value : 0;
}

GstClockTime frame_period(const GstStructure* caps) {
  int frames = 0;
  int seconds = 1;
  if (caps != nullptr) gst_structure_get_fraction(caps, "framerate", &frames, &seconds);
  return frames > 0 ? gst_util_uint64_scale_int(GST_SECOND, seconds, frames) : 0;
}

bool says_interlaced(const GstStructure* caps) {
  if (const std::string mode = string_field(caps, "interlace-mode"); !mode.empty())
    return mode != "progressive";
  // mxfdemux and qtdemux have older ways to say it.
  gboolean interlaced = FALSE;
  if (caps != nullptr) gst_structure_get_boolean(caps, "interlaced", &interlaced);
  return interlaced || int_field(caps, "fields") == 2;
}

GstVideoFieldOrder stated_field_order(const GstStructure* caps) {
  return gst_video_field_order_from_string(string_field(caps, "field-order").c_str());
}

bool may_hold_fields(const GstStructure* caps) {
  return caps != nullptr && !is_stripe(caps) && (says_interlaced(caps) || int_field(caps, "fields") == 2);
}

bool is_field(const GstStructure* caps, int64_t lines) {
  if (!may_hold_fields(caps)) return false;
  // FFmpeg says "two fields" of a codestream that holds both, so the heights count first.
  const int64_t stated = int_field(caps, "height");
  return stated > 0 && lines > 0 ? 4 * lines < 3 * stated : int_field(caps, "fields") != 1;
}

std::optional<PixelAspect> read_pixel_aspect(const GstStructure* caps) {
  PixelAspect aspect{};
  gst_structure_get_fraction(caps, "pixel-aspect-ratio", &aspect[0], &aspect[1]);
  return aspect[0] > 0 ? std::optional(aspect) : std::nullopt;
}

void write_display_area(const Window& area, GstStructure* caps) {
  GValue array = G_VALUE_INIT;
  gst_value_deserialize(g_value_init(&array, GST_TYPE_ARRAY),
                        concat("<", area.x, ",", area.y, ",", area.width, ",", area.height, ">").c_str());
  gst_structure_take_value(caps, kDisplayAreaField, &array);
}

Window read_display_area(const GstStructure* caps) {
  const GValue* array = caps != nullptr ? gst_structure_get_value(caps, kDisplayAreaField) : nullptr;
  if (array == nullptr || !GST_VALUE_HOLDS_ARRAY(array) || gst_value_array_get_size(array) != 4) return {};
  const auto number = [&](guint index) {
    const GValue* value = gst_value_array_get_value(array, index);
    return static_cast<uint32_t>(G_VALUE_HOLDS_INT(value) ? std::max(g_value_get_int(value), 0) : 0);
  };
  return {number(0), number(1), number(2), number(3)};
}

void copy_view_flags(GstBuffer* from, GstBuffer* to) {
  GST_BUFFER_FLAGS(to) |=
      GST_BUFFER_FLAGS(from) & (GST_VIDEO_BUFFER_FLAG_MULTIPLE_VIEW | GST_VIDEO_BUFFER_FLAG_FIRST_IN_BUNDLE);
}

std::string picture_fields(const Canvas& canvas, ColourModel model, uint32_t profile) {
  return concat(", alignment=frame, parsed=true, width=", canvas.area.width(),
                ", height=", canvas.area.height(), ", sampling=", sampling_of(canvas.components, model),
                ", colorspace=",
                model == ColourModel::kGrey    ? "GRAY"
                : model == ColourModel::kYcbcr ? "sYUV"
                                               : "sRGB",
                ", num-components=", canvas.components.size(), ", profile=", profile,
                profile > 0xFF ? concat(", main-level=(uint)", profile & 15) : "",
                model == ColourModel::kXyz ? concat(", ", kComponentsField, "=xyz") : "");
}

std::string coded_colorimetry(ColourModel model, const Signal& signal) {
  return model == ColourModel::kXyz ? GST_VIDEO_COLORIMETRY_SRGB : colorimetry_name(signal);
}

void keep_channel_order(const GstStructure* container, GstStructure* caps) {
  const std::string sampling = string_field(caps, "sampling");
  if (string_field(container, "sampling").starts_with("BGR") && sampling.starts_with("RGB"))
    gst_structure_set(caps, "sampling", G_TYPE_STRING, sampling == "RGB" ? "BGR" : "BGRA", nullptr);
}

Container choose_container(const GstCaps* downstream) {
  // mj2mux lists the box first, and in GStreamer 1.22 fails when it must add that itself.
  if (gst_caps_get_size(downstream) > 0 &&
      gst_structure_has_name(gst_caps_get_structure(downstream, 0), "image/x-j2c"))
    return Container::kCodestreamBox;
  for (size_t i = 0; i < kCodedMediaTypes.size(); ++i) {
    if (gst_caps_can_intersect(downstream,
                               Mini<GstCaps>(gst_caps_new_empty_simple(kCodedMediaTypes[i])).get()))
      return static_cast<Container>(i);
  }
  return Container::kCodestream;
}

Mini<GstCaps> describe_output(const CodestreamForm& form, GstCaps* downstream, int fields) {
  Canvas frame = form.parameters.canvas;
  frame.area.y1 *= fields;
  const std::string text = concat(
      kCodedMediaTypes.at(static_cast<size_t>(form.container)),
      picture_fields(frame, form.parameters.colour.model, form.layout.size.profile), ", fields=", fields);
  Mini<GstCaps> agreed(gst_caps_intersect_full(Mini<GstCaps>(gst_caps_from_string(text.c_str())).get(),
                                               downstream, GST_CAPS_INTERSECT_FIRST));
  return gst_caps_is_empty(agreed.get()) ? nullptr : Mini<GstCaps>(gst_caps_fixate(agreed.release()));
}

ColourHint colour_hint_under(const GstStructure* container, const Header& header) {
  ColourHint hint = read_colour_hint(container);
  hint.frame_lines = frame_lines(container, header);
  return hint;
}

Structure describe_frame(const GstStructure* container, const Header& header, const Colour& colour) {
  const ImageSize& size = header.layout->size;
  Structure caps(gst_structure_copy(container));
  gst_structure_remove_fields(caps.get(), "main-level", "sub-level", "interlaced", kAssumedField, nullptr);
  const Structure picture(gst_structure_from_string(
      concat("picture", picture_fields(size.canvas, colour.model, size.profile)).c_str(), nullptr));
  for (int i = 0; i < gst_structure_n_fields(picture.get()); ++i) {
    const char* name = gst_structure_nth_field_name(picture.get(), i);
    gst_structure_set_value(caps.get(), name, gst_structure_get_value(picture.get(), name));
  }
  gst_structure_set(caps.get(), "height", G_TYPE_INT, static_cast<int>(frame_lines(container, header)),
                    "fields", G_TYPE_INT, is_field(container, size.canvas.area.height()) ? 2 : 1,
                    "interlace-mode", G_TYPE_STRING,
                    says_interlaced(container) ? "interleaved" : "progressive", "colorimetry", G_TYPE_STRING,
                    coded_colorimetry(colour.model, colour.signal).c_str(), nullptr);
  if (colour.is_assumed)
    gst_structure_set_value(caps.get(), kAssumedField, gst_structure_get_value(caps.get(), "colorimetry"));
  if (const PixelAspect aspect = read_pixel_aspect(container).value_or(pixel_aspect_of(header.index.colour));
      aspect != kSquarePixels)
    gst_structure_set(caps.get(), "pixel-aspect-ratio", GST_TYPE_FRACTION, aspect[0], aspect[1], nullptr);
  keep_channel_order(container, caps.get());
  if (int_field(caps.get(), "height") == 0) gst_structure_remove_field(caps.get(), "height");
  if (is_stripe(container)) gst_structure_set(caps.get(), "alignment", G_TYPE_STRING, "stripe", nullptr);
  return caps;
}

}  // namespace j2kcuda::gst
