#include "decode/output_choice.h"

#include <algorithm>
#include <climits>

#include "cuda_bridge.h"
#include "video_formats.h"

namespace j2kcuda::gst {
namespace {

constexpr int kStandardDefinitionLines = 576;
constexpr int kBt2020 = 9;  // The H.273 code of both its primaries and its matrix.

// What a picture has that a format could keep or lose.
struct Content {
  ColourModel model = ColourModel::kRgb;
  int depth = 0;
  int chroma_dx = 1;
  int chroma_dy = 1;
  bool has_alpha = false;
};

Content content_of(const OutputWish& wish, const ColourMapping& mapping) {
  Content content{mapping.model, std::ranges::max(wish.colour.channels, {}, &Channel::depth).depth};
  content.depth = std::min(content.depth, 16);
  content.has_alpha = wish.colour.alpha.has_value();
  if (mapping.model == ColourModel::kYcbcr) {
    const Component& chroma = wish.canvas.components[wish.colour.channels[1].component];
    content.chroma_dx = chroma.dx / wish.grid.dx % 2 == 0 ? 2 : 1;
    content.chroma_dy = chroma.dy / wish.grid.dy % 2 == 0 ? 2 : 1;
  }
  return content;
}

// Any loss outweighs every kind of waste. 0 for the picture's own format.
int format_cost(const Content& content, const PixelFormat& format) {
  const SamplePlace& chroma = format.colours.back();
  const int spare_bits = format.colours.front().depth - content.depth;
  const bool keeps_alpha = format.alpha && !format.alpha_is_padding && format.alpha->depth >= 8;
  int cost = spare_bits >= 0 ? 2 * spare_bits : 300 - 100 * spare_bits;
  cost += content.has_alpha ? (keeps_alpha ? 0 : 5000) : !format.alpha ? 0 : format.alpha_is_padding ? 3 : 6;
  if (content.model == ColourModel::kGrey) {
    return cost + (format.model == ColourModel::kGrey ? 0 : format.model == ColourModel::kRgb ? 40 : 60);
  }
  if (format.model == ColourModel::kGrey) return cost + 100000;
  // Raw X'Y'Z' stays raw only in the planes of an RGB format.
  if (content.model == ColourModel::kXyz) return cost + (format.model == ColourModel::kRgb ? 0 : 50000);
  for (const int spare : {content.chroma_dx - chroma.dx, content.chroma_dy - chroma.dy}) {
    cost += spare >= 0 ? 20 * spare : 2000;
  }
  return cost + (format.model == content.model ? 0 : 60);
}

// Takes ownership of `ours`.
bool accepts(const GstStructure* theirs, GstStructure* ours) {
  const Structure owner(ours);
  return gst_structure_can_intersect(theirs, ours);
}

bool accepts_string(const GstStructure* theirs, const char* field, const char* value) {
  return accepts(theirs, gst_structure_new("video/x-raw", field, G_TYPE_STRING, value, nullptr));
}

Signal natural_signal(const ColourMapping& mapping, const PixelFormat& format, int64_t lines) {
  Signal signal = mapping.signal;
  if ((format.model == ColourModel::kYcbcr) == (mapping.model == ColourModel::kYcbcr)) return signal;
  if (format.model != ColourModel::kYcbcr)
    return {signal.primaries, signal.transfer, Signal::kMatrixRgb, true};
  signal.matrix = lines > kStandardDefinitionLines ? Signal::kMatrixBt709 : Signal::kMatrixBt601;
  if (signal.primaries == kBt2020) signal.matrix = kBt2020;
  // Encoders expect limited range. Sixteen bits are asked for to keep precision.
  signal.full_range = format.colours.front().depth == 16;
  return signal;
}

void copy_field(const GstStructure* from, const char* field, GstStructure* to) {
  if (from != nullptr && gst_structure_has_field(from, field)) {
    gst_structure_set_value(to, field, gst_structure_get_value(from, field));
  }
}

// The fields that no choice of format changes.
Structure fixed_fields(const OutputWish& wish) {
  const GstStructure* input = wish.input_caps;
  int numerator = 1;
  int denominator = 1;
  if (input != nullptr) gst_structure_get_fraction(input, "pixel-aspect-ratio", &numerator, &denominator);
  gst_util_fraction_multiply(numerator, denominator, wish.grid.dx, wish.grid.dy, &numerator, &denominator);
  Structure fields(
      gst_structure_new("video/x-raw", "width", G_TYPE_INT, static_cast<int>(wish.grid.pixels.width()),
                        "height", G_TYPE_INT, static_cast<int>(wish.grid.pixels.height()), "interlace-mode",
                        G_TYPE_STRING, wish.interlacing ? "interleaved" : "progressive", "pixel-aspect-ratio",
                        GST_TYPE_FRACTION, numerator, denominator, nullptr));
  if (input != nullptr && gst_structure_get_fraction(input, "framerate", &numerator, &denominator) &&
      numerator > 0) {
    copy_field(input, "framerate", fields.get());
  }
  if (wish.interlacing && wish.interlacing != GST_VIDEO_FIELD_ORDER_UNKNOWN) {
    gst_structure_set(fields.get(), "field-order", G_TYPE_STRING,
                      gst_video_field_order_to_string(*wish.interlacing), nullptr);
  }
  for (const char* field : {"multiview-mode", "multiview-flags", "views"})
    copy_field(input, field, fields.get());
  return fields;
}

bool names_carrier(const GstStructure* offer) {
  return gst_structure_has_field(offer, kComponentsField) || gst_structure_has_field(offer, kDepthField);
}

class Chooser {
 public:
  // A consumer that names the carrier wants every bit, even if that takes system memory.
  Chooser(const OutputWish& wish, bool wants_every_bit)
      : wish_(wish), fixed_(fixed_fields(wish)), system_memory_cost_(wants_every_bit ? 250 : 1000000) {}

  void consider(const GstStructure* offer, bool on_device) {
    if (!gst_structure_can_intersect(offer, fixed_.get())) return;
    const bool named = names_carrier(offer);
    const bool names_xyz =
        gst_structure_has_field(offer, kComponentsField) && accepts_string(offer, kComponentsField, "xyz");
    const ColourMapping& mapping =
        mapping_for(wish_.xyz.value_or(names_xyz ? XyzOutput::kRaw : XyzOutput::kSrgb));
    const Content content = content_of(wish_, mapping);
    if (named && !accepts(offer, gst_structure_new("video/x-raw", kComponentsField, G_TYPE_STRING,
                                                   components_name(content.model), kDepthField, G_TYPE_INT,
                                                   content.depth, nullptr))) {
      return;
    }
    for (const GstVideoFormat video_format : video_formats()) {
      if (on_device &&
          !(cuda_memory_holds(video_format) && cuda_memory_copies(video_format, wish_.grid.pixels.height())))
        continue;
      const bool carries = named && (video_format == kCarrierFormat ||
                                     (is_carrier(video_format) && content.model == ColourModel::kYcbcr));
      PixelFormat format = carries ? describe_carrier(video_format, content.model, content.depth)
                                   : describe_format(video_format);
      if (wish_.needs_every_chroma_row && format.colours.back().dy > 1) continue;
      // The carrier comes just after a plain format that fits exactly, and X'Y'Z' for those who name it
      // before all.
      int cost = format_cost(content, format) + (carries ? 1 : named ? 100 : 0);
      if (wish_.colour.model == ColourModel::kXyz && !wish_.xyz && !names_xyz) cost += kConvertedCinemaCost;
      if (!on_device) cost += system_memory_cost_;
      if (cost >= best_.cost || !accepts_string(offer, "format", gst_video_format_to_string(video_format)))
        continue;
      best_ = {cost, offer, on_device, named, video_format, std::move(format), &mapping, content};
    }
  }

  std::optional<OutputChoice> result() {
    if (best_.offer == nullptr) return std::nullopt;
    Structure ours(gst_structure_copy(fixed_.get()));
    gst_structure_set(ours.get(), "format", G_TYPE_STRING, gst_video_format_to_string(best_.video_format),
                      nullptr);
    if (best_.named) {
      gst_structure_set(ours.get(), kComponentsField, G_TYPE_STRING, components_name(best_.content.model),
                        kDepthField, G_TYPE_INT, best_.content.depth, nullptr);
    }
    best_.format.signal = natural_signal(*best_.mapping, best_.format, wish_.grid.pixels.height());
    const std::string colorimetry = colorimetry_name(best_.format.signal);
    prefer(ours.get(), "colorimetry", colorimetry);
    prefer(ours.get(), "chroma-site", chroma_site());
    for (const char* field : {kMasteringField, kLightLevelField}) {
      if (wish_.keeps_hdr_data) prefer(ours.get(), field, string_field(wish_.input_caps, field));
    }

    GstStructure* agreed = gst_structure_intersect(ours.get(), best_.offer);
    if (!gst_structure_has_field(agreed, "framerate"))
      gst_structure_set(agreed, "framerate", GST_TYPE_FRACTION, 0, 1, nullptr);
    gst_structure_fixate_field_nearest_fraction(agreed, "framerate", 0, 1);
    gst_structure_fixate(agreed);
    obey_colorimetry(string_field(agreed, "colorimetry"));
    Mini<GstCaps> caps(gst_caps_new_empty());
    gst_caps_append_structure_full(
        caps.get(), agreed, best_.on_device ? gst_caps_features_from_string(kCudaMemoryFeature) : nullptr);
    return OutputChoice{std::move(caps), best_.on_device, std::move(best_.format), *best_.mapping};
  }

 private:
  static constexpr int kConvertedCinemaCost = 1000;

  const ColourMapping& mapping_for(XyzOutput xyz) {
    std::optional<ColourMapping>& mapping = mappings_[xyz == XyzOutput::kRaw ? 0 : 1];
    if (!mapping) mapping = map_colours(wish_.colour, {xyz, wish_.apply_icc});
    return *mapping;
  }

  // Sets the field unless downstream insists on another value.
  void prefer(GstStructure* ours, const char* field, const std::string& value) const {
    if (!value.empty() && accepts_string(best_.offer, field, value.c_str())) {
      gst_structure_set(ours, field, G_TYPE_STRING, value.c_str(), nullptr);
    }
  }

  // Where we subsample we average, which puts chroma between the pixels.
  [[nodiscard]] std::string chroma_site() const {
    if (best_.format.colours.back().dx == 1) return "";
    return best_.content.chroma_dx == 1 ? "jpeg" : string_field(wish_.input_caps, "chroma-site");
  }

  // Matrix and range are converted to. Primaries and transfer are only labels, as in videoconvert.
  void obey_colorimetry(const std::string& name) {
    const std::optional<Signal> wanted = parse_colorimetry(name);
    const bool is_ycbcr = best_.format.model == ColourModel::kYcbcr;
    if (!wanted || (is_ycbcr && wanted->matrix == Signal::kUnspecified)) return;
    best_.format.signal.full_range = wanted->full_range;
    if (is_ycbcr && wanted->matrix != Signal::kMatrixRgb) best_.format.signal.matrix = wanted->matrix;
  }

  struct Candidate {
    int cost = INT_MAX;
    const GstStructure* offer = nullptr;
    bool on_device = false;
    bool named = false;
    GstVideoFormat video_format = GST_VIDEO_FORMAT_UNKNOWN;
    PixelFormat format;
    const ColourMapping* mapping = nullptr;
    Content content;
  };

  const OutputWish& wish_;
  const Structure fixed_;
  const int system_memory_cost_;
  std::array<std::optional<ColourMapping>, 2> mappings_;
  Candidate best_;
};

}  // namespace

std::optional<OutputChoice> choose_output(const OutputWish& wish, const GstCaps* downstream) {
  bool wants_every_bit = false;
  for (guint i = 0; i < gst_caps_get_size(downstream); ++i)
    wants_every_bit |= names_carrier(gst_caps_get_structure(downstream, i));
  Chooser chooser(wish, wants_every_bit);
  const Structure anything(gst_structure_new_empty("video/x-raw"));
  if (gst_caps_is_any(downstream)) chooser.consider(anything.get(), false);
  for (guint i = 0; i < gst_caps_get_size(downstream); ++i) {
    const GstStructure* offer = gst_caps_get_structure(downstream, i);
    const GstCapsFeatures* features = gst_caps_get_features(downstream, i);
    if (gst_caps_features_is_any(features) ||
        gst_caps_features_is_equal(features, GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY)) {
      chooser.consider(offer, false);
    } else if (wish.has_gpu && gst_caps_features_get_size(features) == 1 &&
               gst_caps_features_contains(features, kCudaMemoryFeature)) {
      chooser.consider(offer, true);
    }
  }
  return chooser.result();
}

}  // namespace j2kcuda::gst
