#include "transcode/caps.h"

#include <algorithm>

#include "common/caps/coded_caps.h"

namespace j2kcuda::gst {
namespace {

bool takes(const GstCaps* downstream, const char* type) {
  return gst_caps_can_intersect(downstream, Mini<GstCaps>(gst_caps_new_empty_simple(type)).get());
}

Mini<GstCaps> describe_jpeg(const CodedDescription& description) {
  const bool is_grey = description.colour.model == ColourModel::kGrey;
  return Mini<GstCaps>(gst_caps_from_string(
      concat(kJpegMediaType, ", parsed=true, sof-marker=0, width=", description.canvas.area.width(),
             ", height=", description.canvas.area.height(),
             is_grey ? ", colorspace=GRAY, sampling=GRAYSCALE" : ", colorspace=sYUV, sampling=YCbCr-4:2:0")
          .c_str()));
}

// The encoder's caps, of which `sampling` can name only the common kinds.
Mini<GstCaps> describe_jpeg_2000(const CodedDescription& description, int fields, GstCaps* downstream) {
  const std::vector<Component>& components = description.canvas.components;
  CodestreamForm form;
  form.container = description.container;
  form.parameters.canvas = {
      {0, 0, description.canvas.area.width(), fields * description.canvas.area.height()}, components};
  form.parameters.colour = description.colour;
  form.layout.size.profile = description.profile;
  Mini<GstCaps> caps = describe_output(form, downstream);
  const auto is_rare = [](const Component& component) {
    return component.dx > 2 || component.dy > component.dx;
  };
  if (caps && (components.size() > 4 || std::ranges::any_of(components, is_rare)))
    gst_structure_remove_field(gst_caps_get_structure(caps.get(), 0), "sampling");
  return caps;
}

void describe_field(bool is_jpeg, const GstStructure* input, GstStructure* output) {
  if (is_jpeg) {
    int width = 1;
    int height = 1;
    gst_structure_get_fraction(input, "pixel-aspect-ratio", &width, &height);
    gst_util_fraction_multiply(width, height, 1, 2, &width, &height);
    return gst_structure_set(output, "pixel-aspect-ratio", GST_TYPE_FRACTION, width, height, nullptr);
  }
  gst_structure_set(output, "fields", G_TYPE_INT, 2, "interlace-mode", G_TYPE_STRING, "interleaved", nullptr);
  if (const GValue* order = gst_structure_get_value(input, "field-order"))
    gst_structure_set_value(output, "field-order", order);
}

}  // namespace

Mini<GstCaps> transcoder_caps(GstPadDirection direction) {
  std::string text;
  for (const char* type : kCodedMediaTypes)
    text += concat(type, direction == GST_PAD_SRC ? ", alignment=frame, parsed=true; " : "; ");
  return Mini<GstCaps>(gst_caps_from_string((text + kJpegMediaType).c_str()));
}

Demand::Demand(const GstCaps* downstream) : preferred_(choose_container(downstream)) {
  std::ranges::transform(kCodedMediaTypes, takes_.begin(),
                         [&](const char* type) { return takes(downstream, type); });
  wants_jpeg_ = std::ranges::count(takes_, true) == 0 && takes(downstream, kJpegMediaType);
}

// A muxer that asks for the box first cannot do without it.
Container Demand::container_for(std::optional<Container> source) const {
  return source && takes_.at(static_cast<size_t>(*source)) && preferred_ != Container::kCodestreamBox
             ? *source
             : preferred_;
}

Mini<GstCaps> describe_transcoded(const OutputShape& shape, const GstCaps* input, GstCaps* downstream) {
  const CodedDescription& description = shape.picture;
  const bool is_jpeg = description.format == Format::kJpeg;
  const Mini<GstCaps> caps = is_jpeg ? describe_jpeg(description)
                                     : describe_jpeg_2000(description, shape.is_field ? 2 : 1, downstream);
  if (!caps) return nullptr;
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  // Muxers insist on these.
  const std::string colorimetry = coded_colorimetry(description.colour.model, description.colour.signal);
  gst_structure_set(fields, "colorimetry", G_TYPE_STRING,
                    colorimetry.empty() ? GST_VIDEO_COLORIMETRY_SRGB : colorimetry.c_str(), "interlace-mode",
                    G_TYPE_STRING, "progressive", "framerate", GST_TYPE_FRACTION, 0, 1, nullptr);
  for (const char* name : {"framerate", "pixel-aspect-ratio", "chroma-site", "multiview-mode",
                           "multiview-flags", "mastering-display-info", "content-light-level"}) {
    if (const GValue* value =
            input != nullptr ? gst_structure_get_value(gst_caps_get_structure(input, 0), name) : nullptr)
      gst_structure_set_value(fields, name, value);
  }
  if (!is_jpeg && input != nullptr) {
    keep_channel_order(gst_caps_get_structure(input, 0), fields);
    if (const Window shown = read_display_area(gst_caps_get_structure(input, 0)); shown != Window())
      write_display_area(shown, fields);
  }
  if (shape.is_field) describe_field(is_jpeg, gst_caps_get_structure(input, 0), fields);
  Mini<GstCaps> agreed(gst_caps_intersect_full(caps.get(), downstream, GST_CAPS_INTERSECT_FIRST));
  return gst_caps_is_empty(agreed.get()) ? nullptr : Mini<GstCaps>(gst_caps_fixate(agreed.release()));
}

}  // namespace j2kcuda::gst
