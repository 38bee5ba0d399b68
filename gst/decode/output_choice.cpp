#include "decode/output_choice.h"

#include <algorithm>

#include "common/caps/video_formats.h"
#include "common/memory/cuda_bridge.h"
#include "common/memory/deepstream.h"
#include "decode/kept_samples.h"

namespace j2kcuda::gst {
namespace {

// What a picture has that a format could keep or lose.
struct Content {
  ColourModel model = ColourModel::kRgb;
  int depth = 0;
  int chroma_dx = 1;
  int chroma_dy = 1;
  bool has_alpha = false;
};

Content content_of(const OutputWish& wish, ColourModel model) {
  Content content{model, std::ranges::max(wish.colour.channels, {}, &Channel::depth).depth};
  content.depth = std::min(content.depth, 16);
  content.has_alpha = wish.colour.alpha.has_value();
  if (model == ColourModel::kYcbcr) {
    const Component& chroma = wish.shape.parts.front().components[wish.colour.channels[1].component];
    content.chroma_dx = chroma.dx / wish.placed.grid.dx % 2 == 0 ? 2 : 1;
    content.chroma_dy = chroma.dy / wish.placed.grid.dy % 2 == 0 ? 2 : 1;
  }
  return content;
}

// Any loss outweighs every kind of waste. 0 for the picture's own format.
int format_cost(const Content& content, const PixelFormat& format) {
  const SamplePlace& chroma = format.colours.back();
  const int spare_bits = format.colours.front().depth - content.depth;
  const bool keeps_alpha =
      format.alpha && !format.alpha_is_padding && format.alpha->depth >= std::min(content.depth, 8);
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

void copy_field(const GstStructure* from, const char* field, GstStructure* to) {
  if (from != nullptr && gst_structure_has_field(from, field)) {
    gst_structure_set_value(to, field, gst_structure_get_value(from, field));
  }
}

OutputSize own_size(const OutputWish& wish) {
  const PixelGrid& grid = wish.placed.grid;
  OutputSize size{static_cast<int>(grid.pixels.width()), static_cast<int>(grid.pixels.height())};
  const auto [width, height] = wish.shape.pixel_aspect;
  gst_util_fraction_multiply(width, height, grid.dx, grid.dy, &size.pixel_width, &size.pixel_height);
  return size;
}

// The fields that no choice of format or size changes.
Structure fixed_fields(const OutputWish& wish) {
  const GstStructure* input = wish.input_caps;
  int numerator = 0;
  int denominator = 1;
  Structure fields(gst_structure_new("video/x-raw", "interlace-mode", G_TYPE_STRING,
                                     wish.interlacing ? "interleaved" : "progressive", nullptr));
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

// Nothing if we cannot write such memory.
std::optional<OutputMemory> memory_with(const GstCapsFeatures* features, bool has_gpu) {
  if (gst_caps_features_is_any(features) ||
      gst_caps_features_is_equal(features, GST_CAPS_FEATURES_MEMORY_SYSTEM_MEMORY))
    return OutputMemory::kSystem;
  if (gst_caps_features_get_size(features) != 1) return std::nullopt;
  if (has_gpu && gst_caps_features_contains(features, kCudaMemoryFeature)) return OutputMemory::kCuda;
  if (gst_caps_features_contains(features, kNvmmFeature)) return OutputMemory::kNvmm;
  return std::nullopt;
}

// DeepStream's surfaces have no room for the chroma of an odd row or column.
bool memory_holds(OutputMemory memory, GstVideoFormat format, const OutputSize& size) {
  switch (memory) {
    case OutputMemory::kCuda: return cuda_memory_holds(format) && cuda_memory_copies(format, size.height);
    case OutputMemory::kNvmm:
      return nvmm_holds(format) &&
             (format == GST_VIDEO_FORMAT_RGBA || (size.width % 2 == 0 && size.height % 2 == 0));
    default: return true;
  }
}

// Downstream's structures in memory that we can write.
struct Offers {
  Offers(const GstCaps* downstream, bool has_gpu) {
    if (gst_caps_is_any(downstream)) add(anything.get(), OutputMemory::kSystem);
    for (guint i = 0; i < gst_caps_get_size(downstream); ++i) {
      if (const auto memory = memory_with(gst_caps_get_features(downstream, i), has_gpu))
        add(gst_caps_get_structure(downstream, i), *memory);
    }
  }

  void add(const GstStructure* offer, OutputMemory memory) {
    if (!gst_structure_has_name(offer, "video/x-raw")) return;
    structures.emplace_back(offer, memory);
    colours.emplace_back(offer);
  }

  const Structure anything{gst_structure_new_empty("video/x-raw")};
  std::vector<std::pair<const GstStructure*, OutputMemory>> structures;
  std::vector<ColourOffer> colours;
};

// These are added to format_cost, which weighs what a format loses. The cheapest candidate wins.
enum OutputCost : int {
  kTieBreak = 1,
  kIgnoresCarrier = 100,
  kSystemMemoryForSamples = 250,
  kChangesAlphaDepth = 2'000,
  kSystemMemory = 1'000'000,
  kLosesBandsOrSamples = 2'000'000,
  kHostSurface = 10'000'000,
};

class Chooser {
 public:
  Chooser(const OutputWish& wish, const Offers& offers)
      : wish_(wish),
        offers_(offers),
        fixed_(fixed_fields(wish)),
        colours_(wish.colour, wish.settings, offers.colours, wish.named) {}

  // The picture is scaled only if no offer takes its own size.
  std::optional<OutputChoice> choose() {
    for (size_t i = 0; i < offers_.structures.size(); ++i) consider(i, own_size(wish_), false);
    if (best_) return result(false);
    const int row_unit = wish_.interlacing || has_fields(wish_.shape.arrangement) ? 4 : 2;
    for (size_t i = 0; i < offers_.structures.size(); ++i)
      consider(i, fit_size(own_size(wish_), offers_.structures[i].first, row_unit), true);
    return best_ ? std::optional(result(true)) : std::nullopt;
  }

 private:
  struct Candidate {
    int cost;
    size_t offer;
    OutputSize size;
    GstVideoFormat video_format;
    PixelFormat format;
    Content content;
    ColourChoice colour;
  };

  [[nodiscard]] Structure fields_for(size_t offer, const OutputSize& size, const Content& content) const {
    Structure ours(gst_structure_copy(fixed_.get()));
    size.write(ours.get());
    if (offers_.colours[offer].names_carrier()) {
      gst_structure_set(ours.get(), kComponentsField, G_TYPE_STRING, components_name(content.model),
                        kDepthField, G_TYPE_INT, content.depth, nullptr);
    }
    return ours;
  }

  // Surfaces in host memory are only for a downstream that takes nothing else.
  [[nodiscard]] int cost_of(OutputMemory memory) const {
    switch (memory) {
      case OutputMemory::kCuda: return 0;
      case OutputMemory::kNvmm: return wish_.has_device_nvmm ? kTieBreak : kHostSurface;
      default: return colours_.keeps_samples() ? kSystemMemoryForSamples : kSystemMemory;
    }
  }

  void consider(size_t index, const OutputSize& size, bool is_scaled) {
    const auto [offer, memory] = offers_.structures[index];
    const ColourOffer& colour_offer = offers_.colours[index];
    const bool named = colour_offer.names_carrier();
    const Content content = content_of(wish_, colours_.model_for(colour_offer));
    if (!gst_structure_can_intersect(offer, fields_for(index, size, content).get())) return;
    const bool needs_every_chroma_row = is_scaled
                                            ? has_fields(wish_.shape.arrangement) && size.height % 4 != 0
                                            : wish_.placed.parts_share_row_pairs;
    for (const GstVideoFormat video_format : video_formats()) {
      if (!memory_holds(memory, video_format, size)) continue;
      if (!accepts_string(offer, "format", gst_video_format_to_string(video_format))) continue;
      const bool carries =
          named && (video_format == kCarrierFormat ||
                    (is_carrier(video_format) && content.model == ColourModel::kYcbcr) ||
                    (video_format == kAlphaCarrierFormat && colour_offer.takes_alpha_carrier));
      PixelFormat format = carries ? describe_carrier(video_format, content.model, content.depth)
                                   : describe_format(video_format);
      if (needs_every_chroma_row && format.colours.back().dy > 1) continue;
      std::optional<ColourChoice> colour = colours_.choose(colour_offer, format, size.height);
      if (!colour) continue;
      if (memory == OutputMemory::kNvmm &&
          !nvmm_colour_format(video_format, gst_video_color_matrix_from_iso(colour->signal.matrix),
                              colour->signal.full_range))
        continue;
      // The carrier comes just after a plain format that fits exactly. A consumer that names it wants every
      // bit, even if that takes system memory.
      int cost = format_cost(content, format) + colour->cost +
                 (carries ? int{kTieBreak}
                  : named ? int{kIgnoresCarrier}
                          : 0);
      cost += cost_of(memory);
      // Another depth would change the values.
      if (content.has_alpha && content.model != ColourModel::kYcbcr &&
          format.colours.front().depth != content.depth &&
          std::ranges::any_of(offers_.colours, &ColourOffer::takes_alpha_carrier))
        cost += kChangesAlphaDepth;
      // An encoder needs the bands as they are, and a lossless one their samples, in whatever memory.
      const bool is_whole = colours_.keeps() == Keeps::kSamples && !is_scaled
                                ? changed_samples(wish_, format).empty()
                                : colours_.keeps() == Keeps::kPicture || has_same_bands(wish_.colour, format);
      if (!is_whole) cost += kLosesBandsOrSamples;
      if (!best_ || cost < best_->cost)
        best_ = {cost, index, size, video_format, std::move(format), content, std::move(*colour)};
    }
  }

  OutputChoice result(bool is_scaled) {
    const auto [offer, memory] = offers_.structures[best_->offer];
    const Signal& signal = best_->format.signal = best_->colour.signal;
    ColourMapping mapping = colours_.mapping_for(offers_.colours[best_->offer], signal);
    if (mapping.caveat.empty()) mapping.caveat = colours_.unmet_wish(offers_.colours[best_->offer], signal);
    const Structure ours = fields_for(best_->offer, best_->size, best_->content);
    // Sets the field unless downstream insists on another value.
    const auto prefer = [&, theirs = offer](const char* field, const std::string& value) {
      if (!value.empty() && accepts_string(theirs, field, value.c_str()))
        gst_structure_set(ours.get(), field, G_TYPE_STRING, value.c_str(), nullptr);
    };
    prefer("format", gst_video_format_to_string(best_->video_format));
    prefer("colorimetry", best_->colour.colorimetry);
    if (best_->format.colours.back().dx > 1) prefer("chroma-site", siting_name(natural_siting()));
    // HDR data describes the source's light, and a user's colorimetry may have said that there is no such
    // light.
    const bool keeps_light = mapping.light
                                 ? signal.is_hdr() && signal.transfer == wish_.colour.signal.transfer
                                 : signal.is_hdr() || wish_.settings.colour.colorimetry.empty();
    for (const char* field : {kMasteringField, kLightLevelField}) {
      if (keeps_light) prefer(field, string_field(wish_.input_caps, field));
    }

    if (colours_.keeps() != Keeps::kPicture) add_what_samples_mean(ours.get());

    GstStructure* agreed = gst_structure_intersect(ours.get(), offer);
    if (!gst_structure_has_field(agreed, "framerate"))
      gst_structure_set(agreed, "framerate", GST_TYPE_FRACTION, 0, 1, nullptr);
    gst_structure_fixate_field_nearest_fraction(agreed, "framerate", 0, 1);
    gst_structure_fixate(agreed);
    PixelTarget target{.format = std::move(best_->format),
                       .siting = read_siting(agreed).value_or(Siting()),
                       .keeps_samples = colours_.keeps_samples()};
    Mini<GstCaps> caps(gst_caps_new_empty());
    const char* feature = memory == OutputMemory::kCuda ? kCudaMemoryFeature : kNvmmFeature;
    gst_caps_append_structure_full(
        caps.get(), agreed,
        memory != OutputMemory::kSystem ? gst_caps_features_from_string(feature) : nullptr);
    return {std::move(caps),
            memory,
            std::move(target),
            std::move(mapping),
            is_scaled ? std::optional(best_->size) : std::nullopt,
            colours_.keeps()};
  }

  void add_what_samples_mean(GstStructure* caps) const {
    const Colour& colour = wish_.colour;
    if (wish_.shape.parts.front().components.front().is_signed && !colour.has_palette())
      gst_structure_set(caps, kSignedField, G_TYPE_BOOLEAN, TRUE, nullptr);
    if (colour.icc_profile.empty()) return;
    const Mini<GstBuffer> profile(
        gst_buffer_new_memdup(colour.icc_profile.data(), colour.icc_profile.size()));
    gst_structure_set(caps, kIccField, GST_TYPE_BUFFER, profile.get(), nullptr);
  }

  // Chroma that is subsampled already stays where it is.
  [[nodiscard]] Siting natural_siting() const {
    return best_->content.chroma_dx > 1 ? wish_.colour.siting : usual_siting(best_->colour.signal);
  }

  const OutputWish& wish_;
  const Offers& offers_;
  const Structure fixed_;
  const OutputColours colours_;
  std::optional<Candidate> best_;
};

}  // namespace

std::optional<OutputChoice> choose_output(const OutputWish& wish, const GstCaps* downstream) {
  return Chooser(wish, Offers(downstream, wish.has_gpu)).choose();
}

}  // namespace j2kcuda::gst
