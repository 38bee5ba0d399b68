#include "stages/image/rendering.h"

#include <algorithm>
#include <numeric>

#include "runtime/error.h"

namespace j2kcuda {
namespace {

int reduction(const Selection& selection) {
  return static_cast<int>(std::min<uint32_t>(selection.reduce, kMaxLevels));
}

[[noreturn]] void fail_nothing_left(const Selection& selection) {
  fail(StatusCode::kBadArgument, "no pixel of the window is left after reducing by ", selection.reduce,
       " levels");
}

void cover(std::vector<PlaneShape>& planes, const SamplePlace& place, int bytes, int64_t columns,
           int64_t rows) {
  planes.resize(std::max<size_t>(planes.size(), place.plane + 1));
  if (columns == 0 || rows == 0) return;
  PlaneShape& plane = planes[place.plane];
  plane.row_bytes = std::max<size_t>(plane.row_bytes, place.offset + (columns - 1) * place.step + bytes);
  plane.rows = std::max<size_t>(plane.rows, rows);
}

// Tries to have the wavelet store each channel straight into the output.
class DirectStore {
 public:
  DirectStore(const Canvas& canvas, const PixelGrid& grid, const PixelFormat& format, Rendering& rendering)
      : canvas_(canvas), grid_(grid), format_(format), rendering_(rendering) {}

  bool add(const Channel& channel, SamplePlace place, bool may_shift) {
    const Component& component = canvas_.components[channel.component];
    if (!channel.palette.empty() || !rendering_.components[channel.component].region.empty() ||
        component.dx != grid_.dx * place.dx || component.dy != grid_.dy * place.dy ||
        (may_shift ? component.depth > place.depth : component.depth != place.depth)) {
      return false;
    }
    const int64_t x = grid_.pixels.x0 / place.dx;
    const int64_t y = grid_.pixels.y0 / place.dy;
    const Rect region{x, y, x + ceil_div(grid_.pixels.width(), place.dx),
                      y + ceil_div(grid_.pixels.height(), place.dy)};
    const Rect coded =
        canvas_.area.subsample(component.dx, component.dy).reduce(reduction(rendering_.selection));
    if (region.intersect(coded) != region) return false;
    place.shift += place.depth - component.depth;
    rendering_.components[channel.component] = {region, place, format_.bytes, false};
    return true;
  }

 private:
  const Canvas& canvas_;
  const PixelGrid& grid_;
  const PixelFormat& format_;
  Rendering& rendering_;
};

bool leaves_chroma_in_place(const Colour& colour, const PixelGrid& grid, const PixelTarget& target) {
  const auto stays = [&](int spacing, int64_t first_pixel, bool Siting::* cosited) {
    return spacing == 1 || (colour.siting.*cosited == target.siting.*cosited &&
                            (first_pixel % 2 == 0 || target.keeps_samples || colour.repeats_chroma));
  };
  const SamplePlace& chroma = target.format.colours.back();
  return stays(chroma.dx, grid.pixels.x0, &Siting::is_cosited_across) &&
         stays(chroma.dy, grid.pixels.y0, &Siting::is_cosited_down);
}

bool store_directly(const Canvas& canvas, const Colour& colour, const ColourMapping& mapping,
                    const PixelGrid& grid, const PixelTarget& target, Rendering& rendering) {
  const PixelFormat& format = target.format;
  const bool is_ycbcr = format.model == ColourModel::kYcbcr;
  const ColourModel model = colour.model == ColourModel::kXyz ? ColourModel::kRgb : colour.model;
  if (target.scaled || !mapping.is_linear() || colour.inverted || colour.premultiplied ||
      model != format.model || format.bytes > 2 || format.colours.size() != colour.channels.size() ||
      format.signal.full_range != colour.signal.full_range || !leaves_chroma_in_place(colour, grid, target) ||
      (is_ycbcr && rgb_to_ycbcr(format.signal.matrix) != rgb_to_ycbcr(colour.signal.matrix))) {
    return false;
  }
  DirectStore direct(canvas, grid, format, rendering);
  for (size_t c = 0; c < colour.channels.size(); ++c) {
    // Limited-range values keep their meaning when shifted up; full-range ones must be scaled.
    if (!direct.add(colour.channels[c], format.colours[c], !colour.signal.full_range)) return false;
  }
  return !format.alpha ||
         (colour.alpha && !format.alpha_is_padding && direct.add(*colour.alpha, *format.alpha, false));
}

// Has the wavelet store each component that is read in a plane of its own, whose number is the component's.
void add_conversion(const Canvas& canvas, const Colour& colour, const ColourMapping& mapping,
                    const PixelGrid& grid, const PixelTarget& target, const RawFormat& output,
                    Rendering& rendering) {
  const int levels = reduction(rendering.selection);
  std::vector<SourceChannel> channels;
  const auto add = [&](const Channel& channel) {
    const Component& component = canvas.components[channel.component];
    const int bytes = component.depth <= 8 ? 1 : 2;
    return channels.emplace_back(
        SourceChannel{{channel.component, 0, bytes, std::min(component.depth, 16), 0, component.dx / grid.dx,
                       component.dy / grid.dy},
                      bytes,
                      canvas.area.subsample(component.dx, component.dy).reduce(levels),
                      channel.depth,
                      channel.palette});
  };
  SourcePicture source{.pixels = grid.pixels,
                       .siting = colour.siting,
                       .repeats_chroma = colour.repeats_chroma,
                       .levels = levels,
                       .scan = target.scan};
  for (const Channel& channel : colour.channels) source.colours.push_back(add(channel));
  // Without alpha in the output, premultiplied colours are the picture over black already.
  if (colour.alpha && target.format.alpha && !target.format.alpha_is_padding) {
    source.alpha = add(*colour.alpha);
    source.premultiplied = colour.premultiplied;
  }
  const ConversionPlan& plan = rendering.conversion.emplace(
      source, mapping, output, target.scaled ? std::optional(target.scaled->scaling) : std::nullopt);
  for (size_t c = 0; c < channels.size(); ++c) {
    const SourceChannel& channel = channels[c];
    const Rect& region = plan.reads()[c];
    SamplePlace place{channel.place.plane, 0, channel.bytes};
    // The index of a palette is no fraction, so it keeps its low bits.
    if (channel.palette.empty()) place.shift = channel.place.depth - channel.depth;
    rendering.components[place.plane] = {region, place, channel.bytes, false};
    cover(rendering.intermediate_planes, place, channel.bytes, region.width(), region.height());
  }
}

}  // namespace

Rect apply_window(const Rect& picture, const Window& window) {
  const int64_t x = picture.x0 + window.x;
  const int64_t y = picture.y0 + window.y;
  const Rect area = picture.intersect({x, y, window.width == 0 ? picture.x1 : x + window.width,
                                       window.height == 0 ? picture.y1 : y + window.height});
  if (area.empty()) {
    fail(StatusCode::kBadArgument, "the crop window at ", window.x, ",", window.y, " lies outside the ",
         picture.width(), "x", picture.height(), " picture");
  }
  return area;
}

std::vector<PlaneShape> plane_shapes(const PixelFormat& format, int64_t width, int64_t height) {
  std::vector<PlaneShape> planes;
  const auto cover_place = [&](const SamplePlace& place) {
    cover(planes, place, format.bytes, ceil_div(width, place.dx), ceil_div(height, place.dy));
  };
  std::ranges::for_each(format.colours, cover_place);
  if (format.alpha) cover_place(*format.alpha);
  return planes;
}

PixelGrid select_pixels(const Canvas& canvas, const Colour& colour, const Selection& selection) {
  PixelGrid grid{0, 0, {}};
  const auto include = [&](const Channel& channel) {
    grid.dx = std::gcd(grid.dx, canvas.components[channel.component].dx);
    grid.dy = std::gcd(grid.dy, canvas.components[channel.component].dy);
  };
  std::ranges::for_each(colour.channels, include);
  if (colour.alpha) include(*colour.alpha);
  grid.pixels =
      apply_window(canvas.area.subsample(grid.dx, grid.dy), selection.window).reduce(reduction(selection));
  if (grid.pixels.empty()) fail_nothing_left(selection);
  return grid;
}

std::vector<Rect> select_samples(const Canvas& canvas, const Selection& selection) {
  const Rect area = apply_window(canvas.area, selection.window).reduce(reduction(selection));
  if (area.empty()) fail_nothing_left(selection);
  std::vector<Rect> regions;
  for (const Component& component : canvas.components)
    regions.push_back(area.subsample(component.dx, component.dy));
  return regions;
}

Rendering render_components(const Canvas& canvas, const Selection& selection, int bytes, bool interleaved) {
  Rendering rendering;
  rendering.selection = selection;
  const std::vector<Rect> regions = select_samples(canvas, selection);
  const auto count = static_cast<int>(regions.size());
  for (int c = 0; c < count; ++c) {
    if (interleaved &&
        (regions[c].width() != regions[0].width() || regions[c].height() != regions[0].height())) {
      fail(StatusCode::kBadArgument, "component ", c,
           " differs in size from component 0, so they cannot be interleaved");
    }
    SamplePlace place = interleaved ? SamplePlace{0, c * bytes, count * bytes} : SamplePlace{c, 0, bytes};
    place.shift = std::min(8 * bytes - canvas.components[c].depth, 0);
    rendering.components.push_back({regions[c], place, bytes, true});
    cover(rendering.planes, place, bytes, regions[c].width(), regions[c].height());
  }
  return rendering;
}

Rendering render_pixels(const Canvas& canvas, const Colour& colour, const ColourMapping& mapping,
                        const Selection& selection, const PixelTarget& target) {
  const PixelGrid grid = select_pixels(canvas, colour, selection);
  const RawFormat output{target.scaled ? target.scaled->width : static_cast<int>(grid.pixels.width()),
                         target.scaled ? target.scaled->height : static_cast<int>(grid.pixels.height()),
                         target.format, target.siting};
  Rendering rendering;
  rendering.selection = selection;
  rendering.planes = plane_shapes(target.format, output.width, output.height);

  rendering.components.resize(canvas.components.size());
  if (!store_directly(canvas, colour, mapping, grid, target, rendering)) {
    rendering.components.assign(canvas.components.size(), {});
    add_conversion(canvas, colour, mapping, grid, target, output, rendering);
  }
  return rendering;
}

}  // namespace j2kcuda
