#include "image/conversion_builder.h"

#include <algorithm>
#include <cmath>

namespace j2kcuda {
namespace {

// Subsampled channels are repeated, not interpolated.
SourceChannel add_source(const Canvas& canvas, const PixelGrid& grid, const Channel& channel,
                         Rendering& rendering) {
  const Component& component = canvas.components[channel.component];
  SourceChannel source{};
  source.constant = std::exp2(static_cast<float>(channel.depth - 1));
  const Rect coded =
      canvas.area.subsample(component.dx, component.dy).reduce(static_cast<int>(rendering.selection.reduce));
  if (coded.empty()) return source;

  source.dx = component.dx / grid.dx;
  source.dy = component.dy / grid.dy;
  const auto column = [&](int64_t x) { return std::clamp(x / source.dx, coded.x0, coded.x1 - 1); };
  const auto row = [&](int64_t y) { return std::clamp(y / source.dy, coded.y0, coded.y1 - 1); };
  const Rect& pixels = grid.pixels;
  const Rect region{column(pixels.x0), row(pixels.y0), column(pixels.x1 - 1) + 1, row(pixels.y1 - 1) + 1};
  source.bytes = component.depth <= 8 ? 1 : component.depth <= 16 ? 2 : 4;
  source.phase_x = static_cast<int32_t>(pixels.x0 - region.x0 * source.dx);
  source.phase_y = static_cast<int32_t>(pixels.y0 - region.y0 * source.dy);
  source.last_x = static_cast<int32_t>(region.width() - 1);
  source.last_y = static_cast<int32_t>(region.height() - 1);

  ComponentOutput& output = rendering.components[channel.component];
  if (output.region.empty()) {
    output = {region,
              {static_cast<int>(rendering.intermediate_planes.size()), 0, source.bytes},
              source.bytes,
              false};
    rendering.intermediate_planes.push_back(
        {static_cast<size_t>(region.width() * source.bytes), static_cast<size_t>(region.height())});
  }
  source.offset = output.place.plane;
  source.palette = static_cast<uint32_t>(rendering.tables.size());
  source.palette_size = static_cast<uint32_t>(channel.palette.size());
  for (const uint32_t entry : channel.palette) rendering.tables.push_back(static_cast<float>(entry));
  return source;
}

struct Affine {
  Matrix3 matrix = kIdentity;
  Vector3 offset{};

  // This after `first`.
  [[nodiscard]] Affine after(const Affine& first) const {
    Affine result{matrix * first.matrix, matrix * first.offset};
    for (int i = 0; i < 3; ++i) result.offset[i] += offset[i];
    return result;
  }
};

// From the first three channels' code values to what the mapping takes.
Affine input_transform(const ColourMapping& mapping) {
  Affine normalise;
  for (int c = 0; c < 3; ++c) {
    normalise.matrix[c][c] = 1 / mapping.ranges[c].scale;
    normalise.offset[c] = -mapping.ranges[c].offset / mapping.ranges[c].scale;
  }
  return Affine{mapping.mix, mapping.mix_offset}.after(normalise);
}

// From R'G'B' to the format's code values.
Affine output_transform(const ColourMapping& mapping, const PixelFormat& format) {
  Affine to_model;
  if (format.model == ColourModel::kYcbcr) to_model.matrix = rgb_to_ycbcr(format.signal.matrix);
  if (format.model == ColourModel::kGrey) to_model.matrix = {rgb_to_ycbcr(mapping.signal.matrix)[0], {}, {}};
  Affine to_codes;
  for (size_t c = 0; c < format.colours.size(); ++c) {
    const CodeRange range = code_range(format.colours[c].depth, format.signal.full_range,
                                       format.model != ColourModel::kRgb && c > 0);
    to_codes.matrix[c][c] = range.scale;
    to_codes.offset[c] = range.offset;
  }
  return to_codes.after(to_model);
}

void set_colour_path(const Colour& colour, const ColourMapping& mapping, const PixelFormat& format,
                     Conversion& conversion) {
  Affine input = input_transform(mapping);
  Affine output = output_transform(mapping, format);
  if (mapping.kind == MappingKind::kNone && !colour.premultiplied) {
    // One matrix rounds less than two.
    input = output.after(input);
    output = {};
  }
  for (int i = 0; i < 3; ++i) {
    for (int k = 0; k < 3; ++k) {
      conversion.input[i][k] = static_cast<float>(input.matrix[i][k]);
      conversion.primaries[i][k] = static_cast<float>(mapping.primaries[i][k]);
      conversion.output[i][k] = static_cast<float>(output.matrix[i][k]);
    }
    conversion.input[i][kMaxColours] = static_cast<float>(input.offset[i]);
    conversion.output[i][3] = static_cast<float>(output.offset[i]);
    conversion.curves[i] = mapping.curves[i];
  }
  conversion.input[3][3] = static_cast<float>(1 / mapping.ranges[3].scale);
  conversion.mapping = mapping.kind;
  conversion.pure_gamma = mapping.pure_gamma;
  conversion.lattice_inputs = static_cast<uint32_t>(colour.channels.size());
  conversion.lattice_points = mapping.lattice_points;
}

void set_outputs(const PixelFormat& format, Conversion& conversion, Rendering& rendering) {
  std::ranges::copy(format.colours, rendering.conversion_places.begin());
  rendering.conversion_places[3] = format.alpha;
  conversion.bytes = format.bytes == 4 ? 0 : format.bytes;
  conversion.cell_width = format.colours.back().dx;
  conversion.cell_height = format.colours.back().dy;
  for (int c = 0; c < 4; ++c) {
    const std::optional<SamplePlace>& place = rendering.conversion_places[c];
    if (place)
      conversion.outputs[c] = {nullptr, 0, place->step, place->shift,
                               std::exp2(static_cast<float>(place->depth)) - 1};
  }
}

}  // namespace

void add_conversion(const Canvas& canvas, const Colour& colour, const ColourMapping& mapping,
                    const PixelGrid& grid, const PixelFormat& format, Rendering& rendering) {
  Conversion conversion{};
  conversion.width = static_cast<int32_t>(grid.pixels.width());
  conversion.height = static_cast<int32_t>(grid.pixels.height());
  rendering.tables = mapping.tables;
  for (size_t c = 0; c < colour.channels.size(); ++c) {
    conversion.colours[c] = add_source(canvas, grid, colour.channels[c], rendering);
  }
  conversion.alpha.constant = conversion.alpha_scale = 1;
  // Without alpha in the output, premultiplied colours are the picture over black already.
  if (colour.alpha && format.alpha && !format.alpha_is_padding) {
    conversion.alpha = add_source(canvas, grid, *colour.alpha, rendering);
    conversion.alpha_scale = 1 / (std::exp2(static_cast<float>(colour.alpha->depth)) - 1);
    conversion.premultiplied = colour.premultiplied;
  }
  set_colour_path(colour, mapping, format, conversion);
  set_outputs(format, conversion, rendering);
  rendering.conversion = conversion;
}

}  // namespace j2kcuda
