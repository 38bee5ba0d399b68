#include "formats/j2k/layout.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "formats/j2k/packets/progression.h"
#include "formats/j2k/packets/tag_tree.h"
#include "runtime/error.h"
#include "runtime/limits.h"

namespace j2kcuda {
namespace {

// One resolution of a tile-component and its partitions (B.5 to B.7).
struct Resolution {
  Resolution(const Rect& component, const CodingStyle& style, int number)
      : area(component.reduce(style.levels - number)),
        bands(number == 0 ? 1 : 3),
        precinct_width_log2(style.precinct_sizes[number] & 15),
        precinct_height_log2(style.precinct_sizes[number] >> 4),
        cell_width_log2(precinct_width_log2 - (number == 0 ? 0 : 1)),
        cell_height_log2(precinct_height_log2 - (number == 0 ? 0 : 1)),
        block_width_log2(std::min(style.block_width_log2, cell_width_log2)),
        block_height_log2(std::min(style.block_height_log2, cell_height_log2)),
        precincts(area.cells(precinct_width_log2, precinct_height_log2)) {}

  [[nodiscard]] int orientation(int band) const { return bands == 1 ? 0 : band + 1; }
  [[nodiscard]] Rect band_area(int band) const { return bands == 1 ? area : area.subband(band + 1); }
  [[nodiscard]] Rect blocks_of(const Rect& samples) const {
    return samples.cells(block_width_log2, block_height_log2);
  }

  Rect area;
  int bands;
  int precinct_width_log2;
  int precinct_height_log2;
  int cell_width_log2;  // A precinct's size in each subband.
  int cell_height_log2;
  int block_width_log2;
  int block_height_log2;
  Rect precincts;
};

void check_limit(int64_t count, int64_t limit, const char* what) {
  if (count > limit) fail(StatusCode::kTooLarge, "the header claims more than ", limit, " ", what);
}

void check_picture_size(const ImageSize& size, uint64_t max_pixels) {
  const Rect& area = size.canvas.area;
  if (area.width() > limits::kMaxSide || area.height() > limits::kMaxSide) {
    fail(StatusCode::kTooLarge, "the picture is ", area.width(), "x", area.height(),
         "; a side may be at most ", limits::kMaxSide);
  }
  max_pixels = std::min(max_pixels, limits::kMaxPixels);
  if (static_cast<uint64_t>(area.area()) > max_pixels) {
    fail(StatusCode::kTooLarge, "the picture is ", area.width(), "x", area.height(),
         ", more than max-pixels (", max_pixels, ")");
  }
  uint64_t samples = 0;
  for (const Component& c : size.canvas.components) samples += area.subsample(c.dx, c.dy).area();
  if (samples > limits::kSamplesPerPixel * max_pixels) {
    fail(StatusCode::kTooLarge, "the picture has ", samples, " samples, more than ", limits::kSamplesPerPixel,
         " times max-pixels (", max_pixels, ")");
  }
  check_limit(size.tiles() * std::ssize(size.canvas.components), limits::kMaxSubbands, "tile-components");
}

// Calls visit(tile, coding) for every tile in turn.
template <class Visit>
void for_each_tile(const ImageSize& size, const TileCoding& main,
                   std::span<const MarkerSegment> tile_segments, Visit&& visit) {
  for (int tile = 0; tile < size.tiles(); ++tile) {
    const auto end =
        std::ranges::find_if(tile_segments, [&](const MarkerSegment& s) { return s.tile > tile; });
    const std::span own(tile_segments.begin(), end);
    tile_segments = tile_segments.subspan(own.size());
    if (own.empty()) {
      visit(tile, main);
    } else {
      TileCoding coding = main;
      apply_coding_segments(own, coding);
      visit(tile, coding);
    }
  }
}

// Rect::subsample with 32-bit divisions, which a header can ask for four million times before it is refused.
Rect component_area(const Rect& tile, const Component& component) {
  const auto divide = [](uint32_t value, uint32_t by) { return value / by + (value % by != 0 ? 1 : 0); };
  return {divide(tile.x0, component.dx), divide(tile.y0, component.dy), divide(tile.x1, component.dx),
          divide(tile.y1, component.dy)};
}

// Adds up what the layout would hold, allocating nothing.
class Census {
 public:
  void count_tile(const ImageSize& size, int tile, const TileCoding& coding) {
    const Rect area = size.tile_area(tile);
    const int64_t changes = std::ssize(coding.changes);
    for (size_t c = 0; c < coding.components.size(); ++c) {
      const CodingStyle& style = coding.components[c].style;
      const Rect component = component_area(area, size.canvas.components[c]);
      for (int r = 0; r <= style.levels; ++r) {
        const Resolution resolution(component, style, r);
        int64_t blocks = 0;
        for (int b = 0; b < resolution.bands; ++b)
          blocks += resolution.blocks_of(resolution.band_area(b)).area();
        const int64_t packets = resolution.precincts.area() * coding.layers;
        check_limit(bands_ += resolution.bands, limits::kMaxSubbands, "subbands");
        check_limit(packets_ += packets, limits::kMaxPackets, "packets");
        check_limit(precincts_ += resolution.precincts.area(), limits::kMaxPrecincts, "precincts");
        check_limit(blocks_ += blocks, limits::kMaxBlocks, "code-blocks");
        check_limit(steps_ += blocks * coding.layers + (packets + 1) * changes, limits::kMaxParseSteps,
                    "code-block layers and progression steps");
      }
    }
  }

 private:
  int64_t bands_ = 0;
  int64_t packets_ = 0;
  int64_t precincts_ = 0;
  int64_t blocks_ = 0;
  int64_t steps_ = 0;
};

class Builder {
 public:
  explicit Builder(Layout& layout) : layout_(layout) {}

  void add_tile(int index, const TileCoding& coding) {
    if (coding.component_transform) check_component_transform(coding);
    tile_area_ = layout_.size.tile_area(index);
    positions_.clear();
    for (size_t c = 0; c < coding.components.size(); ++c)
      add_component(static_cast<int>(c), coding.components[c]);
    Tile tile{static_cast<uint32_t>(layout_.packets.size()), 0, coding.uses_eph, coding.component_transform};
    append_packets(coding, positions_, layout_.packets);
    tile.packets = static_cast<uint32_t>(layout_.packets.size()) - tile.first_packet;
    layout_.tiles.push_back(tile);
    layout_.layers = std::max(layout_.layers, coding.layers);
  }

 private:
  void check_component_transform(const TileCoding& coding) const {
    const std::vector<Component>& components = layout_.size.canvas.components;
    for (int c = 1; c < 3; ++c) {
      if (components[c].dx != components[0].dx || components[c].dy != components[0].dy ||
          coding.components[c].style.reversible != coding.components[0].style.reversible) {
        fail(StatusCode::kInvalid,
             "COD asks for the component transform, but the first three components differ in subsampling or "
             "wavelet");
      }
    }
  }

  void add_component(int index, const ComponentCoding& coding) {
    if (coding.quantisation.steps.empty())
      fail(StatusCode::kInvalid, "the main header has no QCD marker segment");
    const Component& component = layout_.size.canvas.components[index];
    const Rect area = component_area(tile_area_, component);
    const auto first_band = static_cast<uint32_t>(layout_.bands.size());
    for (int r = 0; r <= coding.style.levels; ++r) {
      const Resolution resolution(area, coding.style, r);
      const auto resolution_band = static_cast<uint32_t>(layout_.bands.size());
      for (int b = 0; b < resolution.bands; ++b) {
        add_band(component, coding, resolution, r, b, static_cast<int>(layout_.bands.size() - first_band));
      }
      add_precincts(index, resolution, r, coding.style.levels - r, resolution_band);
    }
    layout_.tile_components.push_back(
        {area, first_band, coding.style.levels, coding.roi_shift, coding.style.reversible});
    layout_.fewest_levels = std::min(layout_.fewest_levels, coding.style.levels);
  }

  void add_band(const Component& component, const ComponentCoding& coding, const Resolution& resolution,
                int resolution_number, int index, int subband) {
    Band band;
    band.area = resolution.band_area(index);
    band.grid = resolution.blocks_of(band.area);
    band.first_block = layout_.blocks;
    band.tile_component = static_cast<uint32_t>(layout_.tile_components.size());
    band.resolution = static_cast<uint8_t>(resolution_number);
    band.orientation = static_cast<uint8_t>(resolution.orientation(index));
    band.block_width_log2 = static_cast<uint8_t>(resolution.block_width_log2);
    band.block_height_log2 = static_cast<uint8_t>(resolution.block_height_log2);
    band.block_style = coding.style.block_style;
    // E-2 to E-4.
    const auto [exponent, mantissa] = coding.quantisation.step(subband);
    band.planes =
        static_cast<uint16_t>(std::max(coding.quantisation.guard_bits + exponent - 1, 0) + coding.roi_shift);
    const int range = component.depth + std::popcount(band.orientation);
    band.step = std::ldexp(1 + static_cast<float>(mantissa) / 2048, range - exponent);
    layout_.blocks += static_cast<uint32_t>(band.grid.area());
    layout_.bands.push_back(band);
  }

  void add_precincts(int component_index, const Resolution& resolution, int resolution_number,
                     int levels_above, uint32_t first_band) {
    const Component& component = layout_.size.canvas.components[component_index];
    for (int64_t y = resolution.precincts.y0; y < resolution.precincts.y1; ++y) {
      for (int64_t x = resolution.precincts.x0; x < resolution.precincts.x1; ++x) {
        Precinct precinct{static_cast<uint32_t>(layout_.precinct_bands.size()),
                          static_cast<uint16_t>(component_index), static_cast<uint8_t>(resolution_number), 0};
        const Rect cell =
            Rect{x, y, x + 1, y + 1}.samples(resolution.cell_width_log2, resolution.cell_height_log2);
        for (uint32_t b = first_band; b < first_band + resolution.bands; ++b) {
          const Band& band = layout_.bands[b];
          const Rect blocks = resolution.blocks_of(cell.intersect(band.area));
          if (blocks.empty()) continue;
          const PrecinctBand part{b,
                                  static_cast<uint32_t>(blocks.x0 - band.grid.x0),
                                  static_cast<uint32_t>(blocks.y0 - band.grid.y0),
                                  static_cast<uint32_t>(blocks.width()),
                                  static_cast<uint32_t>(blocks.height()),
                                  layout_.tree_nodes};
          layout_.tree_nodes += TagTreeShape(part.columns, part.rows).nodes();
          layout_.precinct_bands.push_back(part);
          ++precinct.bands;
        }
        // A precinct that starts before the tile is met at the tile's edge (B.12.1.3).
        positions_.push_back(
            {std::max((x << (resolution.precinct_width_log2 + levels_above)) * component.dx, tile_area_.x0),
             std::max((y << (resolution.precinct_height_log2 + levels_above)) * component.dy, tile_area_.y0),
             component_index, resolution_number, static_cast<uint32_t>(layout_.precincts.size())});
        layout_.precincts.push_back(precinct);
      }
    }
  }

  Layout& layout_;
  Rect tile_area_;
  std::vector<PrecinctPosition> positions_;
};

}  // namespace

Layout build_layout(std::span<const MarkerSegment> segments, uint64_t max_pixels) {
  const auto main_end = std::ranges::find_if(segments, [](const MarkerSegment& s) { return s.tile >= 0; });
  const std::span main_segments(segments.begin(), main_end);
  const std::span tile_segments(main_end, segments.end());

  Layout layout;
  layout.size = parse_image_size(main_segments);
  check_picture_size(layout.size, max_pixels);
  TileCoding main;
  main.components.resize(layout.size.canvas.components.size());
  apply_coding_segments(main_segments, main);
  layout.main_style = main.components.front().style;
  layout.main_order = main.order;
  layout.main_uses_sop = main.uses_sop;
  layout.main_uses_eph = main.uses_eph;

  Census census;
  for_each_tile(layout.size, main, tile_segments,
                [&](int tile, const TileCoding& coding) { census.count_tile(layout.size, tile, coding); });
  Builder builder(layout);
  for_each_tile(layout.size, main, tile_segments,
                [&](int tile, const TileCoding& coding) { builder.add_tile(tile, coding); });
  return layout;
}

}  // namespace j2kcuda
