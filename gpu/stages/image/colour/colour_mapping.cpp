#include "stages/image/colour/colour_mapping.h"

#include <cmath>

#include "runtime/error.h"
#include "stages/image/colour/icc.h"
#include "stages/image/colour/transfer_functions.h"

namespace j2kcuda {
namespace {

int primaries_of(const Signal& signal) {
  if (signal.primaries != Signal::kUnspecified) return signal.primaries;
  return signal.is_hdr() ? Signal::kPrimariesBt2020 : Signal::kPrimariesBt709;
}

bool has_ordinary_transfer(const Signal& signal) {
  return signal.transfer == Signal::kUnspecified || signal.transfer == Signal::kTransferSrgb ||
         display_gamma(signal.transfer) == display_gamma(Signal::kTransferBt709);
}

bool is_ordinary(const Signal& signal) {
  const int primaries = primaries_of(signal);
  return has_ordinary_transfer(signal) &&
         (primaries == Signal::kPrimariesBt709 || (primaries >= 5 && primaries <= 7));
}

// Light is counted in SDR whites.
double full_scale(const Signal& signal) {
  return signal.transfer == Signal::kTransferPq       ? kPqPeak / kSdrWhite
         : signal.transfer == Signal::kTransferHlg    ? kHlgPeak / kSdrWhite
         : signal.transfer == Signal::kTransferCinema ? kCinemaHeadroom
                                                      : 1;
}

Matrix3 scaled(const Matrix3& matrix, double factor) { return diagonal({factor, factor, factor}) * matrix; }

// Each white becomes the other, but X'Y'Z' has none of its own, and so keeps the source's.
Matrix3 signal_to_xyz(const Signal& signal, bool adapts_white) {
  const Matrix3 to_xyz = *primaries_to_xyz(primaries_of(signal));
  adapts_white &= signal.primaries != Signal::kPrimariesXyz;
  return scaled(adapts_white ? adapt_to_d65(to_xyz * Vector3{1, 1, 1}) * to_xyz : to_xyz, full_scale(signal));
}

LightSource light_of_signal(const Signal& signal, bool adapts_white) {
  LightSource source{{}, signal_to_xyz(signal, adapts_white)};
  source.add_curve([&](double value) { return to_light(signal.transfer, value); });
  return source;
}

LightSource light_of_cinema(CinemaWhite white) {
  LightSource source = light_of_signal(kCinemaSignal, false);
  if (white != CinemaWhite::kD65)
    source.to_xyz = adapt_to_d65(white == CinemaWhite::kDci ? kDciWhite : kD60) * source.to_xyz;
  return source;
}

LightSource light_of_lab(const Colour& colour, ColourMapping& mapping) {
  for (size_t c = 0; c < 3; ++c) {
    mapping.ranges[c] = {(std::exp2(colour.channels[c].depth) - 1) / std::max(colour.lab.range[c], 1.0),
                         colour.lab.offset[c]};
  }
  // The three cube roots lie between -0.5 and 1.75, which the curve's domain is stretched to.
  constexpr double kLowest = -0.5;
  constexpr double kSpan = 2.25;
  constexpr Matrix3 kRoots{{{1 / 116.0, 1 / 500.0, 0}, {1 / 116.0, 0, 0}, {1 / 116.0, 0, -1 / 200.0}}};
  mapping.mix = scaled(kRoots, 1 / kSpan);
  mapping.mix_offset.fill((16 / 116.0 - kLowest) / kSpan);
  LightSource source{{}, adapt_to_d65(kD50) * diagonal(kD50)};
  source.add_curve([](double value) {
    const double root = kLowest + kSpan * value;
    return root > 6 / 29.0 ? root * root * root : 108 / 841.0 * (root - 4 / 29.0);
  });
  return source;
}

LightSource light_of_romm() {
  LightSource source{{}, adapt_to_d65(kD50) * romm_to_xyz()};
  source.add_curve([](double value) { return value < 1 / 32.0 ? value / 16 : std::pow(value, 1.8); });
  return source;
}

// With no profile, each primary is what its ink and the black let through.
Lattice plain_cmyk() {
  Lattice lattice{2, {}};
  for (int inks = 0; inks < 16; ++inks) {
    for (const int ink : {8, 4, 2}) lattice.colours.push_back((inks & (ink | 1)) == 0 ? 1 : 0);
  }
  return lattice;
}

// The curve acts on the largest of a pixel's colours, and the others keep their ratios to it.
std::vector<Chord> tone_gains(double source_peak, double target_peak) {
  const auto gain = [&](double light) {
    return tone_map(light * target_peak, source_peak, target_peak) / (light * target_peak);
  };
  const auto start = [](uint32_t chord) { return float_of(kLeastGainBits + (chord << kGainShift)); };
  std::vector<Chord> gains(kGainChords);
  for (uint32_t i = 0; i < kGainChords; ++i) gains[i] = Chord::of(gain, start(i), start(i + 1));
  return gains;
}

void set_luminance(const Matrix3& to_xyz, float (&weights)[3]) {
  const Vector3& row = to_xyz[1];
  for (int c = 0; c < 3; ++c) weights[c] = static_cast<float>(row[c] / (row[0] + row[1] + row[2]));
}

// `mapping.signal` is still the source's.
void add_light(LightSource source, double stated_peak, const Signal& target, ColourMapping& mapping) {
  LightMap& light = mapping.light.emplace();
  const Matrix3 target_to_xyz = signal_to_xyz(target, true);
  const Matrix3 primaries = inverse(target_to_xyz) * source.to_xyz;
  for (int i = 0; i < 9; ++i) light.primaries[i / 3][i % 3] = static_cast<float>(primaries[i / 3][i % 3]);
  const std::optional<double> gamma = display_gamma(target.transfer);
  light.exponent = static_cast<float>(1 / gamma.value_or(1));
  light.encoding = gamma                                     ? Encoding::kPower
                   : target.transfer == Signal::kTransferPq  ? Encoding::kPq
                   : target.transfer == Signal::kTransferHlg ? Encoding::kHlg
                                                             : Encoding::kSrgb;
  light.is_scene_light = mapping.signal.transfer == Signal::kTransferHlg;
  light.is_tone_mapped = mapping.signal.is_hdr() && light.encoding != Encoding::kPq;
  set_luminance(source.to_xyz, light.source_luminance);
  set_luminance(target_to_xyz, light.target_luminance);
  mapping.curves = std::move(source.curves);
  if (!light.is_tone_mapped) return;
  mapping.peak = light.is_scene_light ? kHlgPeak : stated_peak > 0 ? stated_peak : kPqPeak;
  mapping.gains = tone_gains(mapping.peak, full_scale(target) * kSdrWhite);
}

// For colours that no video signal has. Sets the lattice instead where they need one.
std::optional<LightSource> own_light(const Colour& colour, const ColourOptions& options,
                                     ColourMapping& mapping) {
  if (colour.model == ColourModel::kXyz) return light_of_cinema(options.white);
  if (colour.model == ColourModel::kLab) return light_of_lab(colour, mapping);
  if (colour.romm) return light_of_romm();
  IccMapping profile;
  if (options.apply_icc && !colour.icc_profile.empty() && !read_icc_profile(colour, profile))
    mapping.caveat = "the file's ICC profile is broken and is ignored";
  const bool lacks_profile = colour.model == ColourModel::kCmyk && profile.lattice.points == 0;
  mapping.lattice = lacks_profile ? plain_cmyk() : std::move(profile.lattice);
  return std::move(profile.light);
}

ColourMapping unconverted(const Colour& colour) {
  ColourMapping mapping{colour.model, colour.signal, colour.caveat};
  mapping.ranges.fill({1, 0});
  for (size_t c = 0; c < colour.channels.size(); ++c) {
    mapping.ranges[c] = code_range(colour.channels[c].depth, colour.signal.full_range,
                                   colour.model == ColourModel::kYcbcr && c > 0);
  }
  if (colour.inverted) mapping.ranges[0] = {-mapping.ranges[0].scale, mapping.ranges[0].scale};
  if (colour.model == ColourModel::kGrey) mapping.mix = {{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}}};
  if (colour.model == ColourModel::kYcbcr) mapping.mix = inverse(rgb_to_ycbcr(colour.signal.matrix));
  if (colour.model == ColourModel::kYcbcr && !is_known_matrix(colour.signal.matrix))
    mapping.caveat =
        concat("its matrix (H.273 code ", colour.signal.matrix, ") is not one that is known here");
  if (colour.model == ColourModel::kXyz) mapping.signal = {.matrix = Signal::kMatrixRgb};
  return mapping;
}

}  // namespace

bool look_alike(const Signal& first, const Signal& second) {
  if (is_ordinary(first) && is_ordinary(second)) return true;
  const bool lacks_one = first.transfer == Signal::kUnspecified || second.transfer == Signal::kUnspecified;
  const bool have_one_curve =
      first.transfer == second.transfer ||
      (display_gamma(first.transfer) && display_gamma(first.transfer) == display_gamma(second.transfer)) ||
      (lacks_one && has_ordinary_transfer(first) && has_ordinary_transfer(second));
  return have_one_curve && primaries_of(first) == primaries_of(second);
}

bool is_convertible(const Signal& signal) {
  return primaries_to_xyz(primaries_of(signal)) && is_known_transfer(signal.transfer);
}

ColourMapping map_colours(const Colour& colour, const ColourOptions& options) {
  ColourMapping mapping = unconverted(colour);
  if (colour.model == ColourModel::kXyz && !options.cinema) return mapping;
  std::optional<LightSource> source = own_light(colour, options, mapping);
  if (source || mapping.lattice.points > 0) {
    mapping.signal = kSrgbSignal;
    if (colour.model != ColourModel::kGrey) mapping.model = ColourModel::kRgb;
  }
  const Signal shown =
      colour.model == ColourModel::kXyz ? mapping.signal.with_look_of(*options.cinema) : mapping.signal;
  const Signal target = shown.with_look_of(options.target.value_or(Signal()));
  const bool differs = !look_alike(shown, target);
  if (differs && !source && !is_convertible(shown)) {
    mapping.caveat = concat("its primaries and transfer (H.273 codes ", shown.primaries, " and ",
                            shown.transfer, ") cannot be converted; its samples are left as they are");
    return mapping;
  }
  if (differs && !source) source = light_of_signal(shown, target.primaries != Signal::kPrimariesXyz);
  if (source) add_light(std::move(*source), colour.peak_luminance, differs ? target : shown, mapping);
  mapping.signal = target;
  return mapping;
}

}  // namespace j2kcuda
