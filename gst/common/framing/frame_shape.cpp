#include "common/framing/frame_shape.h"

#include <algorithm>

#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

class Placer {
 public:
  Placer(const FrameShape& shape, const Colour& colour) : shape_(shape), colour_(colour) {}

  PlacedFrame weave(Selection selection) {
    Window& window = selection.window;
    if (window.height != 0) window.height = (window.y % 2 + window.height + 1) / 2;
    window.y /= 2;
    const size_t top = shape_.arrangement == Arrangement::kTopFieldFirst ? 0 : 1;
    const int64_t top_rows = add({top, selection, 0, 2});
    const int64_t bottom_rows = add({1 - top, selection, 1, 2});
    if (top_rows != bottom_rows && top_rows != bottom_rows + 1)
      fail(StatusCode::kInvalid, "its top field has ", top_rows, " rows, and its bottom field ", bottom_rows);
    frame_.parts_share_row_pairs = top_rows % 2 != 0 || bottom_rows % 2 != 0;
    return std::move(frame_);
  }

  PlacedFrame stack(const Selection& selection) {
    const Window& window = selection.window;
    const int64_t window_end = window.height == 0 ? INT64_MAX : int64_t{window.y} + window.height;
    int64_t top = 0;
    for (size_t part = 0; part < shape_.parts.size(); ++part) {
      const Rect pixels = select_pixels(shape_.parts[part], colour_, {}).pixels;
      const int64_t begin = std::max<int64_t>(window.y - top, 0);
      const int64_t end = std::min(window_end - top, pixels.height());
      top += pixels.height();
      const Rect rows{0, pixels.y0 + begin, 1, pixels.y0 + end};
      if (begin >= end || rows.reduce(static_cast<int>(selection.reduce)).empty()) continue;
      Selection own = selection;
      own.window.y = static_cast<uint32_t>(begin);
      own.window.height = static_cast<uint32_t>(end - begin);
      frame_.parts_share_row_pairs |= frame_.grid.pixels.height() % 2 != 0;
      add({part, own, frame_.grid.pixels.height(), 1});
    }
    if (frame_.placements.empty())
      fail(StatusCode::kBadArgument, "the crop window holds no row of the picture");
    return std::move(frame_);
  }

 private:
  // Returns its rows.
  int64_t add(const Placement& placement) {
    const PixelGrid grid = select_pixels(shape_.parts[placement.part], colour_, placement.selection);
    frame_.grid = {
        grid.dx, grid.dy, {0, 0, grid.pixels.width(), frame_.grid.pixels.y1 + grid.pixels.height()}};
    frame_.placements.push_back(placement);
    return grid.pixels.height();
  }

  const FrameShape& shape_;
  const Colour& colour_;
  PlacedFrame frame_;
};

}  // namespace

int64_t FrameShape::lines() const {
  int64_t lines = 0;
  for (const Canvas& part : parts) lines += part.area.height();
  return lines;
}

PlacedFrame place_parts(const FrameShape& shape, const Colour& colour, const Selection& selection) {
  const Canvas& first = shape.parts.front();
  if (shape.arrangement == Arrangement::kWhole)
    return {select_pixels(first, colour, selection), {{0, selection}}};
  for (const Canvas& part : shape.parts) {
    if (part.components != first.components || part.area.x0 != first.area.x0 ||
        part.area.x1 != first.area.x1) {
      fail(StatusCode::kInvalid, "its ", has_fields(shape.arrangement) ? "fields" : "stripes",
           " differ in width or in their components");
    }
  }
  Placer placer(shape, colour);
  return has_fields(shape.arrangement) ? placer.weave(selection) : placer.stack(selection);
}

}  // namespace j2kcuda::gst
