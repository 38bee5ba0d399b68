#include "api/picture_planner.h"

#include "api/interface.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/j2k/colour/colour_boxes.h"
#include "formats/j2k/colour/colour_description.h"
#include "stages/bands/band_rendering.h"
#include "stages/image/picked_colour.h"

namespace j2kcuda {
namespace {

PixelFormat srgb_format(const Colour& colour, int depth, SampleLayout layout) {
  PixelFormat format =
      interleaved_format(colour.model == ColourModel::kGrey ? ColourModel::kGrey : ColourModel::kRgb,
                         colour.alpha.has_value(), depth);
  if (layout == SampleLayout::kInterleaved) return format;
  int plane = 0;
  for (SamplePlace& place : format.colours) place = {plane++, 0, format.bytes, depth};
  if (format.alpha) format.alpha = {plane, 0, format.bytes, depth};
  return format;
}

ColourHint hint_of(const ColourSettings& settings) {
  return {.peak_luminance = peak_luminance(settings.peak_luminance, 0),
          .forced = parse_override(settings.colorimetry)};
}

Surface bind_surface(const Destination& destination, const Rendering& rendering) {
  if (destination.planes.size() != rendering.planes.size()) {
    fail(StatusCode::kBadArgument, "the destination has ", destination.planes.size(),
         " planes, but the picture needs ", rendering.planes.size());
  }
  Surface surface{{}, !destination.on_host};
  for (size_t p = 0; p < rendering.planes.size(); ++p) {
    const auto [offset, pitch] = destination.planes[p];
    check_plane(p, destination.memory, destination.size, offset, pitch, rendering.planes[p],
                destination.sample_bits / 8);
    surface.planes.push_back(
        {static_cast<uint8_t*>(destination.memory) + (rendering.planes[p].rows > 0 ? offset : 0), pitch});
  }
  return surface;
}

BandSet bands_of(const Header& header, const Picture& picture) {
  const Canvas& canvas = header.layout->size.canvas;
  return {canvas,
          picture.samples == Samples::kDeclared ? declared_bands(header, hint_of(picture.colour))
                                                : Bands{map_channels({}, canvas.components), std::nullopt},
          picture.bands, picture.selection};
}

}  // namespace

Header PicturePlanner::read(const Picture& picture, uint64_t max_pixels) {
  if (picture.samples == Samples::kAsCoded && !picture.bands.empty())
    fail(StatusCode::kBadArgument, "bands cannot be picked of kAsCoded; ask for kBands");
  Header header = headers_.read(picture.bytes, max_pixels);
  check_reduction(*header.layout, picture.selection);
  return header;
}

Colour PicturePlanner::colour_of(const Header& header, const Picture& picture) {
  return picture.bands.empty() ? describe_colour(header, hint_of(picture.colour))
                               : picked_colour(picture.bands, header.layout->size.canvas);
}

const ColourMapping& PicturePlanner::map_to_srgb(const Colour& colour, CinemaWhite white) {
  if (!mapping_ || colour != mapped_colour_ || white != mapped_white_) {
    mapping_ = map_colours(colour, {.white = white});
    mapped_colour_ = colour;
    mapped_white_ = white;
  }
  return *mapping_;
}

PictureInfo PicturePlanner::inspect(const Header& header, const Picture& picture) {
  const Canvas& canvas = header.layout->size.canvas;
  PictureInfo info{{}, header.layout->fewest_levels, header.layout->layers};
  const auto add = [&](const Rect& area, const Channel& channel, bool is_signed) {
    info.components.push_back({static_cast<uint32_t>(area.width()), static_cast<uint32_t>(area.height()),
                               channel.depth, is_signed});
    if (!channel.palette.empty()) info.max_reduce = 0;
  };
  if (picture.samples == Samples::kAsCoded) {
    const std::vector<Rect> regions = select_samples(canvas, picture.selection);
    for (const Channel& channel : map_channels({}, canvas.components))
      add(regions[channel.component], channel, canvas.components[channel.component].is_signed);
  } else if (picture.samples == Samples::kSrgb) {
    const Colour colour = colour_of(header, picture);
    info.assumption = describe_assumption(colour);
    info.caveat = map_to_srgb(colour, picture.colour.xyz_white).caveat;
    const Rect pixels = select_pixels(canvas, colour, picture.selection).pixels;
    for (int c = 0; c < (colour.model == ColourModel::kGrey ? 1 : 3); ++c)
      add(pixels, colour.channels[c], false);
    if (colour.alpha) add(pixels, *colour.alpha, false);
  } else {
    BandSet set = bands_of(header, picture);
    for (const BandSet::Band& band : set.bands) add(set.grid.pixels, band.channel, band.is_signed);
    if (!set.ycbcr) return info;
    if (set.ycbcr->has_palette()) info.max_reduce = 0;
    set.ycbcr->caveat.clear();  // It may speak of bands that are not shown.
    info.assumption = describe_assumption(*set.ycbcr);
    info.caveat = map_colours(*set.ycbcr, {.target = std::nullopt}).caveat;
  }
  return info;
}

Rendering PicturePlanner::render(const Header& header, const Picture& picture, int bits,
                                 SampleLayout layout) {
  if (bits != 8 && bits != 16 && (bits != 32 || picture.samples == Samples::kSrgb))
    fail(StatusCode::kBadArgument, "sample_bits is ", bits,
         "; it must be 8 or 16, or 32 for samples as coded");
  const Canvas& canvas = header.layout->size.canvas;
  const bool interleaved = layout == SampleLayout::kInterleaved;
  if (picture.samples == Samples::kAsCoded)
    return render_components(canvas, picture.selection, bits / 8, interleaved);
  if (picture.samples != Samples::kSrgb)
    return render_bands(canvas, bands_of(header, picture), picture.selection, bits / 8, interleaved);
  const Colour colour = colour_of(header, picture);
  return render_pixels(canvas, colour, map_to_srgb(colour, picture.colour.xyz_white), picture.selection,
                       {srgb_format(colour, bits, layout)});
}

DecodeRequest PicturePlanner::request(Header header, const Picture& picture) {
  const Destination& destination = picture.destination;
  auto rendering =
      std::make_shared<Rendering>(render(header, picture, destination.sample_bits, destination.layout));
  Surface surface = bind_surface(destination, *rendering);
  return {std::move(header), std::move(rendering), std::move(surface), picture.is_pinned};
}

std::vector<Bytes> PicturePlanner::needed_bytes(const Header& header, const Picture& picture) {
  const ImageSize& size = header.layout->size;
  const Rect wanted = size.tiles() == 1
                          ? size.canvas.area
                          : wanted_area(size.canvas, render(header, picture, picture.destination.sample_bits,
                                                            picture.destination.layout));
  std::vector<Bytes> bodies;
  for (const TilePart& part : header.index.tile_parts) {
    if (part.tile < size.tiles() && !size.tile_area(part.tile).intersect(wanted).empty())
      bodies.push_back(part.body);
  }
  return bodies;
}

}  // namespace j2kcuda
