#include "decode/part_outputs.h"

#include <algorithm>

namespace j2kcuda::gst {
namespace {

Scan scan_of(const OutputWish& wish, const Placement& placement) {
  if (has_fields(wish.shape.arrangement))
    return placement.first_row == 0 ? Scan::kTopField : Scan::kBottomField;
  return wish.interlacing ? Scan::kInterlaced : Scan::kProgressive;
}

Rect pixels_of(const OutputWish& wish, const Placement& placement) {
  return select_pixels(wish.shape.parts[placement.part], wish.colour, placement.selection).pixels;
}

// Fields that were coded together are mixed in every lower level, and a stripe must keep some rows.
int levels_to_leave_out(const OutputWish& wish, const OutputSize& size, uint32_t most_levels) {
  if (wish.colour.has_palette()) return 0;
  auto levels = static_cast<int>(std::min(spare_levels(wish.placed.grid.pixels, size.content),
                                          most_levels - wish.settings.selection.reduce));
  for (const Placement& placement : wish.placed.placements) {
    if (scan_of(wish, placement) == Scan::kInterlaced) return 0;
    while (levels > 0 && pixels_of(wish, placement).reduce(levels).empty()) --levels;
  }
  return levels;
}

// The output's rows that a part makes: the first, and how many.
std::pair<int64_t, int64_t> scaled_rows(const OutputWish& wish, const OutputChoice& choice,
                                        const Scaling& scaling, size_t index) {
  const std::vector<Placement>& placements = wish.placed.placements;
  const int64_t height = choice.scaled->height;
  if (has_fields(wish.shape.arrangement))
    return {placements[index].first_row, (height - placements[index].first_row + 1) / 2};
  const int unit = choice.target.format.colours.back().dy * (wish.interlacing ? 2 : 1);
  const auto start = [&](size_t stripe) -> int64_t {
    if (stripe == 0 || stripe == placements.size()) return stripe == 0 ? 0 : height;
    const double edge = static_cast<double>(placements[stripe].first_row) - 0.5;
    return std::min<int64_t>(
        unit * std::llround(((edge - scaling.down.origin) / scaling.down.step + 0.5) / unit), height);
  };
  return {start(index), start(index + 1) - start(index)};
}

}  // namespace

std::vector<PartOutput> render_parts(const OutputWish& wish, const OutputChoice& choice,
                                     uint32_t most_levels) {
  const int levels = choice.scaled ? levels_to_leave_out(wish, *choice.scaled, most_levels) : 0;
  std::vector<PartOutput> parts;
  for (size_t index = 0; index < wish.placed.placements.size(); ++index) {
    Placement placement = wish.placed.placements[index];
    PixelTarget target = choice.target;
    target.scan = scan_of(wish, placement);
    if (const std::optional<OutputSize>& size = choice.scaled) {
      const Rect& frame = wish.placed.grid.pixels;
      const Scaling whole = Scaling::of({0, 0, frame.width(), frame.height()}, size->content);
      const auto [first_row, rows] = scaled_rows(wish, choice, whole, index);
      if (rows == 0) continue;
      const Rect pixels = pixels_of(wish, placement);
      Scaling own = whole.of_rows(first_row, placement.first_row, placement.row_step)
                        .reduced(pixels.x0, pixels.y0, levels);
      own.content.y1 = std::min(own.content.y1, rows);
      // A lower resolution of just the right size is sharper as it is.
      const Rect left = pixels.reduce(levels);
      const bool fits = wish.shape.arrangement == Arrangement::kWhole && left.width() == size->width &&
                        left.height() == size->height && size->content.area() == left.area();
      if (!fits) target.scaled = {size->width, static_cast<int>(rows), own};
      placement.first_row = first_row;
      placement.selection.reduce += levels;
    }
    parts.push_back(
        {placement, std::make_shared<Rendering>(render_pixels(wish.shape.parts[placement.part], wish.colour,
                                                              choice.mapping, placement.selection, target))});
  }
  return parts;
}

}  // namespace j2kcuda::gst
