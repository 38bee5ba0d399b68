#include "stages/bands/band_rendering.h"

#include <algorithm>
#include <numeric>

#include "runtime/error.h"
#include "runtime/limits.h"

namespace j2kcuda {
namespace {

constexpr int kDeepestConverted = 16;

void include_in_grid(PixelGrid& grid, const Component& component) {
  grid.dx = std::gcd(grid.dx, component.dx);
  grid.dy = std::gcd(grid.dy, component.dy);
}

class BandRenderer {
 public:
  BandRenderer(const Canvas& canvas, const BandSet& set, const Selection& selection, int bytes,
               bool interleaved)
      : canvas_(canvas), set_(set), selection_(selection), bytes_(bytes), interleaved_(interleaved) {}

  Rendering render() {
    if (is_plain_rgb()) return convert(bytes_, [&](int c) { return output_place(c); });
    rendering_.selection = selection_;
    rendering_.components.resize(canvas_.components.size());
    if (!store_directly()) store_and_copy();
    const Rect& pixels = set_.grid.pixels;
    const size_t together = interleaved_ ? set_.bands.size() : 1;
    rendering_.planes.assign(
        set_.bands.size() / together,
        {static_cast<size_t>(pixels.width()) * together * bytes_, static_cast<size_t>(pixels.height())});
    return std::move(rendering_);
  }

 private:
  [[nodiscard]] SamplePlace output_place(int band) const {
    return interleaved_ ? SamplePlace{0, band * bytes_, static_cast<int>(set_.bands.size()) * bytes_}
                        : SamplePlace{band, 0, bytes_};
  }

  [[nodiscard]] bool is_plain_rgb() const {
    return bytes_ <= 2 && std::ranges::equal(set_.bands, std::array{0, 1, 2}, {}, &BandSet::Band::rgb);
  }

  template <class PlaceOf>
  [[nodiscard]] Rendering convert(int bytes, PlaceOf place_of) const {
    const Colour& colour = *set_.ycbcr;
    PixelFormat format{ColourModel::kRgb, kSrgbSignal, bytes};
    for (int c = 0; c < 3; ++c)
      format.colours.emplace_back(place_of(c)).depth = colour.channels.front().depth;
    return render_pixels(canvas_, colour, map_colours(colour, {.target = std::nullopt}), selection_,
                         {format});
  }

  // The wavelet can store each component once, at its own size.
  bool store_directly() {
    for (int b = 0; const BandSet::Band& band : set_.bands) {
      const Component& component = canvas_.components[band.channel.component];
      ComponentOutput& output = rendering_.components[band.channel.component];
      if (band.rgb || !band.channel.palette.empty() || component.dx != set_.grid.dx ||
          component.dy != set_.grid.dy || !output.region.empty())
        return false;
      output = {set_.grid.pixels, output_place(b++), bytes_, true};
    }
    return true;
  }

  // A component goes to the intermediate plane of its number, and converted colours to the three after those.
  void store_and_copy() {
    const auto components = static_cast<int>(canvas_.components.size());
    const auto rgb_place = [&](int c) { return SamplePlace{components + c, 0, 2}; };
    rendering_.components.assign(components, {});
    if (set_.ycbcr) rendering_ = convert(2, rgb_place);
    rendering_.intermediate_planes.resize(components);
    if (set_.ycbcr) rendering_.intermediate_planes.resize(components + 3, rendering_.planes.back());
    BandPlan& plan = rendering_.bands.emplace();
    const Rect& pixels = set_.grid.pixels;
    for (int b = 0; const BandSet::Band& band : set_.bands) {
      const BandPlan::End to{output_place(b++), bytes_, pixels};
      if (band.rgb) {
        plan.add({rgb_place(*band.rgb), 2, pixels}, to, {.dx = 1, .dy = 1});
        continue;
      }
      const Component& component = canvas_.components[band.channel.component];
      const int dx = component.dx / set_.grid.dx;
      const int dy = component.dy / set_.grid.dy;
      const ComponentOutput& stored = store_in_plane(band.channel.component, dx, dy);
      plan.add({stored.place, stored.bytes, stored.region}, to,
               {.is_signed = component.is_signed && stored.keeps_sign,
                .left = static_cast<int32_t>(pixels.x0 - stored.region.x0 * dx),
                .top = static_cast<int32_t>(pixels.y0 - stored.region.y0 * dy),
                .dx = dx,
                .dy = dy},
               band.channel.palette);
    }
  }

  const ComponentOutput& store_in_plane(int c, int dx, int dy) {
    ComponentOutput& output = rendering_.components[c];
    if (!output.region.empty()) return output;
    const Component& component = canvas_.components[c];
    const Rect coded =
        canvas_.area.subsample(component.dx, component.dy).reduce(static_cast<int>(selection_.reduce));
    if (coded.empty()) fail(StatusCode::kBadArgument, "component ", c, " has no samples at this size");
    const Rect& pixels = set_.grid.pixels;
    const auto column = [&](int64_t x) { return std::clamp(x / dx, coded.x0, coded.x1 - 1); };
    const auto row = [&](int64_t y) { return std::clamp(y / dy, coded.y0, coded.y1 - 1); };
    const Rect region{column(pixels.x0), row(pixels.y0), column(pixels.x1 - 1) + 1, row(pixels.y1 - 1) + 1};
    const int bytes = component.depth <= 8 ? 1 : component.depth <= 16 ? 2 : 4;
    rendering_.intermediate_planes[c] = {static_cast<size_t>(region.width()) * bytes,
                                         static_cast<size_t>(region.height())};
    return output = {region, {c, 0, bytes}, bytes, true};
  }

  const Canvas& canvas_;
  const BandSet& set_;
  const Selection& selection_;
  const int bytes_;
  const bool interleaved_;
  Rendering rendering_;
};

}  // namespace

BandSet::BandSet(const Canvas& canvas, Bands all, std::span<const int> picks, const Selection& selection)
    : grid{0, 0, {}} {
  const auto count = static_cast<int>(all.channels.size());
  if (picks.size() > limits::kMaxComponents)
    fail(StatusCode::kTooLarge, "at most ", limits::kMaxComponents, " bands can be picked");
  for (int i = 0; i < (picks.empty() ? count : std::ssize(picks)); ++i) {
    const int pick = picks.empty() ? i : picks[i];
    if (pick < 0 || pick >= count)
      fail(StatusCode::kBadArgument, "bands names ", pick, ", but the picture's are numbered 0 to ",
           count - 1);
    Band& band = bands.emplace_back(Band{all.channels[pick]});
    const Component& component = canvas.components[band.channel.component];
    band.is_signed = component.is_signed && band.channel.palette.empty();
    include_in_grid(grid, component);
    if (all.ycbcr && pick < 3) band = {{0, all.channels.front().depth}, false, pick};
  }
  if (std::ranges::any_of(bands, [](const Band& band) { return band.rgb.has_value(); })) {
    ycbcr = std::move(all.ycbcr);
    for (const Channel& channel : ycbcr->channels)
      include_in_grid(grid, canvas.components[channel.component]);
  }
  // A window means the same whichever bands are picked.
  PixelGrid finest{0, 0, {}};
  for (const Component& component : canvas.components) include_in_grid(finest, component);
  grid.pixels = apply_window(canvas.area.subsample(finest.dx, finest.dy), selection.window)
                    .reduce(static_cast<int>(selection.reduce))
                    .subsample(grid.dx / finest.dx, grid.dy / finest.dy);
  if (grid.pixels.empty())
    fail(StatusCode::kBadArgument, "no sample of these bands is left in the window, after reducing by ",
         selection.reduce, " levels");
  if (ycbcr && (all.channels.front().depth > kDeepestConverted ||
                select_pixels(canvas, *ycbcr, selection).pixels != grid.pixels)) {
    fail(StatusCode::kUnsupported, "its YCbCr has over ", kDeepestConverted,
         " bits or is coarser than another band, and cannot become RGB beside it; take the samples as coded");
  }
}

Rendering render_bands(const Canvas& canvas, const BandSet& set, const Selection& selection, int bytes,
                       bool interleaved) {
  for (const BandSet::Band& band : set.bands) {
    if (band.channel.depth > 8 * bytes)
      fail(StatusCode::kBadArgument, "a band of ", band.channel.depth, " bits does not fit samples of ",
           8 * bytes);
  }
  return BandRenderer(canvas, set, selection, bytes, interleaved).render();
}

}  // namespace j2kcuda
