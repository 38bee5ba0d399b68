#include "image/colour_mapping.h"

#include <cmath>

#include "image/icc.h"

namespace j2kcuda {
namespace {

// Cinema code values have a gamma of 2.6, and full scale is 52.37 cd/m2 where white is 48. The white
// point is not adapted: D65 on the screen stays D65.
void map_cinema(XyzOutput output, ColourMapping& mapping) {
  constexpr double kHeadroom = 52.37 / 48;
  mapping.add_curve([](double value) { return kHeadroom * std::pow(value, 2.6); });
  mapping.primaries = inverse(output == XyzOutput::kP3 ? display_p3_to_xyz() : bt709_to_xyz());
  if (output == XyzOutput::kP3) mapping.signal.primaries = Signal::kPrimariesP3D65;
  if (output == XyzOutput::kBt709) {
    // The light is already meant for a screen, so it gets the inverse of BT.1886, not the camera curve.
    mapping.pure_gamma = true;
    mapping.signal.transfer = Signal::kTransferBt709;
  }
}

void map_lab(const Colour& colour, ColourMapping& mapping) {
  for (size_t c = 0; c < 3; ++c) {
    mapping.ranges[c] = {(std::exp2(colour.channels[c].depth) - 1) / std::max(colour.lab.range[c], 1.0),
                         colour.lab.offset[c]};
  }
  // The three cube roots lie between -0.5 and 1.75, which the curve's domain is stretched to.
  constexpr double kLowest = -0.5;
  constexpr double kSpan = 2.25;
  constexpr Matrix3 kRoots{{{1 / 116.0, 1 / 500.0, 0}, {1 / 116.0, 0, 0}, {1 / 116.0, 0, -1 / 200.0}}};
  mapping.mix = diagonal({1 / kSpan, 1 / kSpan, 1 / kSpan}) * kRoots;
  mapping.mix_offset.fill((16 / 116.0 - kLowest) / kSpan);
  mapping.add_curve([](double value) {
    const double root = kLowest + kSpan * value;
    return root > 6 / 29.0 ? root * root * root : 108 / 841.0 * (root - 4 / 29.0);
  });
  mapping.primaries = d50_to_srgb() * diagonal(kD50);
}

void map_romm(ColourMapping& mapping) {
  mapping.add_curve([](double value) { return value < 1 / 32.0 ? value / 16 : std::pow(value, 1.8); });
  mapping.primaries = d50_to_srgb() * romm_to_xyz();
}

// With no profile, each primary is what its ink and the black let through.
void map_plain_cmyk(ColourMapping& mapping) {
  mapping.kind = MappingKind::kTable;
  mapping.lattice_points = 2;
  for (int inks = 0; inks < 16; ++inks) {
    for (const int ink : {8, 4, 2}) mapping.tables.push_back((inks & (ink | 1)) == 0 ? 1 : 0);
  }
}

}  // namespace

ColourMapping map_colours(const Colour& colour, const ColourOptions& options) {
  ColourMapping mapping;
  mapping.caveat = colour.caveat;
  mapping.ranges.fill({1, 0});
  for (size_t c = 0; c < colour.channels.size(); ++c) {
    mapping.ranges[c] = code_range(colour.channels[c].depth, colour.signal.full_range,
                                   colour.model == ColourModel::kYcbcr && c > 0);
  }
  if (colour.inverted) mapping.ranges[0] = {-mapping.ranges[0].scale, mapping.ranges[0].scale};
  if (colour.model == ColourModel::kGrey) mapping.mix = {{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}}};
  if (colour.model == ColourModel::kYcbcr) mapping.mix = inverse(rgb_to_ycbcr(colour.signal.matrix));

  mapping.signal = kSrgbSignal;
  if (options.apply_icc && !colour.icc_profile.empty() && !map_icc_profile(colour, mapping)) {
    mapping.caveat = "the file's ICC profile is broken and is ignored";
  }
  if (colour.model == ColourModel::kXyz && options.xyz != XyzOutput::kRaw) map_cinema(options.xyz, mapping);
  if (colour.model == ColourModel::kLab) map_lab(colour, mapping);
  if (colour.romm) map_romm(mapping);
  if (colour.model == ColourModel::kCmyk && mapping.kind == MappingKind::kNone) map_plain_cmyk(mapping);

  if (mapping.kind == MappingKind::kNone || colour.model == ColourModel::kGrey) mapping.model = colour.model;
  if (mapping.kind == MappingKind::kNone) mapping.signal = colour.signal;
  if (mapping.model == ColourModel::kXyz) mapping.signal = {.matrix = Signal::kMatrixRgb};
  return mapping;
}

}  // namespace j2kcuda
