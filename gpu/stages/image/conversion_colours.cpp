#include "stages/image/conversion_colours.h"

#include <cmath>

namespace j2kcuda {
namespace {

struct Affine {
  Matrix3 matrix = kIdentity;
  Vector3 offset{};

  // This after `first`.
  [[nodiscard]] Affine after(const Affine& first) const {
    Affine result{matrix * first.matrix, matrix * first.offset};
    for (int i = 0; i < 3; ++i) result.offset[i] += offset[i];
    return result;
  }

  [[nodiscard]] AffineMap in_floats() const {
    AffineMap map{};
    for (int i = 0; i < 12; ++i)
      map.rows[i / 4][i % 4] = static_cast<float>(i % 4 < 3 ? matrix[i / 4][i % 4] : offset[i / 4]);
    map.mixes = matrix != diagonal({matrix[0][0], matrix[1][1], matrix[2][2]});
    return map;
  }
};

// From the first three channels' samples to what the mapping takes.
Affine input_transform(const ColourMapping& mapping, const std::array<double, kMaxColours>& gains) {
  Affine normalise;
  for (int c = 0; c < 3; ++c) {
    normalise.matrix[c][c] = 1 / (mapping.ranges[c].scale * gains[c]);
    normalise.offset[c] = -mapping.ranges[c].offset / mapping.ranges[c].scale;
  }
  return Affine{mapping.mix, mapping.mix_offset}.after(normalise);
}

// From R'G'B' to fractions of the format's largest code values.
Affine output_transform(const ColourMapping& mapping, const PixelFormat& format) {
  Affine to_model;
  if (format.model == ColourModel::kYcbcr) to_model.matrix = rgb_to_ycbcr(format.signal.matrix);
  if (format.model == ColourModel::kGrey) to_model.matrix = {rgb_to_ycbcr(mapping.signal.matrix)[0], {}, {}};
  Affine to_codes;
  for (size_t c = 0; c < format.colours.size(); ++c) {
    const int depth = format.colours[c].depth;
    const CodeRange range =
        code_range(depth, format.signal.full_range, format.model != ColourModel::kRgb && c > 0);
    to_codes.matrix[c][c] = range.scale / (std::exp2(depth) - 1);
    to_codes.offset[c] = range.offset / (std::exp2(depth) - 1);
  }
  return to_codes.after(to_model);
}

}  // namespace

void set_colour_steps(const ColourMapping& mapping, const std::array<double, kMaxColours>& gains,
                      const PixelFormat& format, Conversion& conversion) {
  conversion.has_light = mapping.light.has_value();
  conversion.light = mapping.light.value_or(LightMap{});
  conversion.lattice_points = mapping.lattice.points;
  for (size_t count = 3; count < mapping.lattice.colours.size(); count *= mapping.lattice.points)
    ++conversion.lattice_inputs;
  conversion.black_scale = static_cast<float>(1 / (mapping.ranges[3].scale * gains[3]));
  const Affine input = input_transform(mapping, gains);
  const Affine output = output_transform(mapping, format);
  conversion.input = (conversion.has_output_map() ? input : output.after(input)).in_floats();
  conversion.output = output.in_floats();
  for (int c = 0; c < 3; ++c) conversion.border[c] = static_cast<float>(output.offset[c]);
}

}  // namespace j2kcuda
