#include "jobs/comparison/compared_picture.h"

#include <algorithm>

#include "formats/j2k/colour/colorimetry_names.h"

namespace j2kcuda {

ComparedPicture ComparedPicture::as_coded(Header header) {
  const Canvas& canvas = header.layout->size.canvas;
  ComparedPicture picture;
  for (size_t c = 0; const Rect& region : select_samples(canvas, {})) {
    const Component& component = canvas.components[c++];
    picture.shapes.push_back({static_cast<uint32_t>(region.width()), static_cast<uint32_t>(region.height()),
                              component.depth, component.is_signed});
  }
  Rendering rendering = render_components(canvas, {}, picture.sample_bytes(), false);
  for (ComponentOutput& output : rendering.components) output.keeps_sign = false;
  picture.rendering = std::make_shared<Rendering>(std::move(rendering));
  picture.header = std::move(header);
  return picture;
}

ComparedPicture ComparedPicture::in_srgb(Header header, const Selection& selection,
                                         const ColourSettings& settings) {
  const Colour colour = describe_colour(header, {.peak_luminance = peak_luminance(settings.peak_luminance, 0),
                                                 .forced = parse_override(settings.colorimetry)});
  PixelFormat format = interleaved_format(
      colour.model == ColourModel::kGrey ? ColourModel::kGrey : ColourModel::kRgb, false, 8);
  for (int plane = 0; SamplePlace & place : format.colours) place = {.plane = plane++};
  ComparedPicture picture;
  picture.rendering = std::make_shared<Rendering>(
      render_pixels(header.layout->size.canvas, colour, map_colours(colour, {.white = settings.xyz_white}),
                    selection, {format}));
  for (const auto [width, height] : picture.rendering->planes)
    picture.shapes.push_back({static_cast<uint32_t>(width), static_cast<uint32_t>(height), 8});
  picture.header = std::move(header);
  return picture;
}

int ComparedPicture::sample_bytes() const {
  const int depth = std::ranges::max(shapes, {}, &ComparedShape::depth).depth;
  return depth <= 8 ? 1 : depth <= 16 ? 2 : 4;
}

}  // namespace j2kcuda
