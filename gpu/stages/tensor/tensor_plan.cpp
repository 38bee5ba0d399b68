#include "stages/tensor/tensor_plan.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "runtime/error.h"

namespace j2kcuda {
namespace {

// From the picture's colours, each from 0 to 1, to the tensor's.
Matrix3 colour_mix(const PixelFormat& format, TensorColours colours) {
  constexpr Matrix3 kFirst{{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}}};
  const bool is_rgb = format.model == ColourModel::kRgb;
  if (colours == TensorColours::kGrey && is_rgb) return rgb_to_ycbcr(Signal::kMatrixBt601);
  if (colours == TensorColours::kGrey || format.model == ColourModel::kGrey) return kFirst;
  Matrix3 mix = is_rgb ? kIdentity : inverse(rgb_to_ycbcr(format.signal.matrix));
  if (colours == TensorColours::kBgr) std::swap(mix[0], mix[2]);
  return mix;
}

// To a channel's full range at the picture's depth.
ChannelMap<double> to_full_range(const RawFormat& format, TensorColours colours, int channel,
                                 double largest) {
  ChannelMap<double> map{};
  if (channel == 3) {
    const bool has_alpha = format.components() == 4;
    return has_alpha ? ChannelMap<double>{{largest / (std::exp2(format.pixels.alpha->depth) - 1)}}
                     : ChannelMap<double>{{}, largest};
  }
  const Vector3 mix = colour_mix(format.pixels, colours)[channel];
  for (int c = 0; c < format.colours(); ++c) {
    const CodeRange range = code_range(format.place(c).depth, format.pixels.signal.full_range,
                                       format.pixels.model == ColourModel::kYcbcr && c > 0);
    map.weights[c] = mix[c] * (largest / range.scale);
    map.offset -= map.weights[c] * range.offset;
  }
  return map;
}

double saturate(double value, TensorType type) {
  if (is_integer(type))
    return std::clamp(value, is_signed_integer(type) ? -largest_of(type) - 1 : 0, largest_of(type));
  const double most = type == TensorType::kFloat16 ? 65504 : FLT_MAX;
  return std::clamp(value, -most, most);
}

// Sample values are those of `input_depth` bits.
void set_values(const TensorSettings& settings, const RawFormat& format, int input_depth, bool was_signed,
                TensorTask& task) {
  const double largest = std::exp2(input_depth) - 1;
  for (int c = 0; c < settings.channels(); ++c) {
    const TensorSettings::Scaling scaling =
        settings.scaling(c, largest, was_signed && c < 3 ? (largest + 1) / 2 : 0);
    const auto normalised = [&](double value) {
      return saturate(scaling.gain * value + scaling.bias, settings.type);
    };
    ChannelMap<double>& map = task.exact_maps[c] = to_full_range(format, settings.colours, c, largest);
    for (double& weight : map.weights) weight *= scaling.gain;
    map.offset = scaling.gain * map.offset + scaling.bias;
    map.least = std::min(normalised(0), normalised(largest));
    map.most = std::max(normalised(0), normalised(largest));
    const auto single = [](double value) { return static_cast<float>(value); };
    task.maps[c] = {{single(map.weights[0]), single(map.weights[1]), single(map.weights[2])},
                    single(map.offset),
                    single(map.least),
                    single(map.most)};
    if (is_integer(settings.type) && !is_signed_integer(settings.type)) {
      const auto depth = [&](int i) { return format.place(std::min(i, format.components() - 1)).depth; };
      task.estimates[c] = estimate_integers(map, {depth(c == 3 ? 3 : 0), depth(1), depth(2)});
    }
    task.padding[c] = single(normalised(c == 3 ? 0 : settings.pad_value * largest / 255));
  }
}

void add_conversion(const TensorSettings& settings, double peak_luminance, TensorPlan& plan) {
  const RawFormat input = plan.format;
  const bool changes_colours = !settings.keeps_colorimetry && !look_alike(input.pixels.signal, kSrgbSignal);
  if (!changes_colours && (input.scan != Scan::kInterlaced || input.place(input.colours() - 1).dy == 1))
    return;
  Colour colour = colour_of(input);
  colour.peak_luminance = peak_luminance;
  const ColourMapping mapping =
      map_colours(colour, {changes_colours ? std::optional(kSrgbSignal) : std::nullopt});
  if (changes_colours && !mapping.light)
    fail(StatusCode::kUnsupported,
         "its transfer function cannot be converted to sRGB; set keep-colorimetry=true");
  const SourcePicture source = SourcePicture::of(input, settings.channels() == 4);
  plan.format = {
      input.width, input.height,
      planar_format(changes_colours ? ColourModel::kRgb : input.pixels.model,
                    changes_colours ? kSrgbSignal : input.pixels.signal, source.alpha.has_value(), 16)};
  plan.conversion.emplace(source, mapping, plan.format);
}

}  // namespace

TensorPlan::TensorPlan(const TensorSettings& settings, const RawFormat& input, const Reduction& reduction,
                       double peak_luminance, bool was_signed)
    : placement(settings, reduction.full.width(), reduction.full.height()), format(input) {
  add_conversion(settings, peak_luminance, *this);
  const Rect& crop = placement.crop;
  const Rect& content = placement.content;
  const auto narrow = [](int64_t value) { return static_cast<int32_t>(value); };
  task.shape = placement.shape;
  task.content = {narrow(content.x0), narrow(content.y0), narrow(content.x1), narrow(content.y1)};
  // Only the kernel that resizes writes signed integers, and mirrors.
  task.is_mirrored = settings.is_mirrored;
  task.is_filtered = is_signed_integer(settings.type) || task.is_mirrored || reduction.levels > 0 ||
                     crop.width() != task.shape.width || crop.height() != task.shape.height;
  task.crop_x = narrow(crop.x0);
  task.crop_y = narrow(crop.y0);
  set_values(settings, format, input.place(0).depth, was_signed && !conversion, task);

  const Rect kept = reduction.full.reduce(reduction.levels).samples(reduction.levels, reduction.levels);
  const SamplePlace& chroma = format.place(format.colours() - 1);
  across[0] = weigh_pixels({format.width, reduction.levels, kept.x0 - reduction.full.x0, crop.x0,
                            crop.width(), narrow(content.width())},
                           settings.interpolation);
  down[0] = weigh_pixels({format.height, reduction.levels, kept.y0 - reduction.full.y0, crop.y0,
                          crop.height(), narrow(content.height())},
                         settings.interpolation);
  across[1] = chroma.dx == 1
                  ? across[0]
                  : weigh_chroma(across[0], format.width, site_of(format.siting.is_cosited_across));
  down[1] =
      chroma.dy == 1 ? down[0] : weigh_chroma(down[0], format.height, site_of(format.siting.is_cosited_down));
}

TensorPlan TensorPlan::blank() const {
  TensorPlan plan = *this;
  plan.task = {.shape = task.shape, .is_filtered = true};
  plan.across = plan.down = {};
  plan.conversion.reset();
  return plan;
}

}  // namespace j2kcuda
