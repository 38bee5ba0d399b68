// Where the rows of a frame's codestreams go in its picture.
#pragma once

#include <vector>

#include "formats/j2k/colour/colour_comment.h"
#include "stages/image/rendering.h"

namespace j2kcuda::gst {

enum class Arrangement { kWhole, kTopFieldFirst, kBottomFieldFirst, kStripes };

constexpr bool has_fields(Arrangement arrangement) {
  return arrangement == Arrangement::kTopFieldFirst || arrangement == Arrangement::kBottomFieldFirst;
}

struct FrameShape {
  Arrangement arrangement = Arrangement::kWhole;
  std::vector<Canvas> parts;                // In the order of their codestreams.
  Interlacing stated = Interlacing::kNone;  // By our comment, of a whole frame.
  PixelAspect pixel_aspect = kSquarePixels;

  [[nodiscard]] int64_t lines() const;
  bool operator==(const FrameShape&) const = default;
};

struct Placement {
  size_t part = 0;
  Selection selection;
  int64_t first_row = 0;
  int row_step = 1;
};

struct PlacedFrame {
  PixelGrid grid;
  std::vector<Placement> placements;   // A stripe outside the window has none.
  bool parts_share_row_pairs = false;  // Then no format with half as many chroma rows can be written.
};

// The window is in the frame's pixels; for fields it is widened to whole pairs of rows. Throws if the
// parts do not fit together, or if the selection holds no pixel.
PlacedFrame place_parts(const FrameShape& shape, const Colour& colour, const Selection& selection);

}  // namespace j2kcuda::gst
