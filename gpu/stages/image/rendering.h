// What is to be decoded of a picture and how it is stored. Frames of one kind share one.
#pragma once

#include <j2kcuda/selection.h>

#include <cstddef>
#include <optional>
#include <vector>

#include "stages/bands/band_plan.h"
#include "stages/image/conversion_plan.h"
#include "tables/picture.h"

namespace j2kcuda {

struct PlaneShape {
  size_t row_bytes = 0;
  size_t rows = 0;
};

std::vector<PlaneShape> plane_shapes(const PixelFormat& format, int64_t width, int64_t height);

struct ComponentOutput {
  Rect region;  // In the component's samples at the decoded resolution; empty if it is not wanted.
  SamplePlace place;
  int bytes = 1;
  bool keeps_sign = false;  // Otherwise signed samples are raised by half their range.
};

struct Rendering {
  Selection selection;
  std::vector<ComponentOutput> components;
  std::vector<PlaneShape> planes;  // Of the output.

  // With either of these steps the components go to planes of the workspace. The last step writes the output.
  std::optional<ConversionPlan> conversion;
  std::optional<BandPlan> bands;
  std::vector<PlaneShape> intermediate_planes;
};

// The pixels of a picture as video has them: one for each sample of its finest channel.
struct PixelGrid {
  int dx = 1;  // Its spacing on the reference grid.
  int dy = 1;
  Rect pixels;  // Those selected, at the decoded resolution.
};

// These throw kBadArgument if the selection holds no pixel.
Rect apply_window(const Rect& picture, const Window& window);
PixelGrid select_pixels(const Canvas& canvas, const Colour& colour, const Selection& selection);
std::vector<Rect> select_samples(const Canvas& canvas, const Selection& selection);

// Every component as it is coded, in words of `bytes`; a deeper sample keeps its top bits. Planar
// has a plane for each component. Interleaved has one, and needs components of one size.
Rendering render_components(const Canvas& canvas, const Selection& selection, int bytes, bool interleaved);

// What a picture is to become, besides its colours.
struct PixelTarget {
  PixelFormat format;
  Siting siting;  // Where its subsampled chroma is to lie.
  Scan scan = Scan::kProgressive;
  bool keeps_samples = false;  // Chroma that starts at an odd pixel is then not moved to an even one.

  struct Scaled {
    int width;
    int height;
    Scaling scaling;  // From the selection's pixels.
  };
  std::optional<Scaled> scaled;
};

Rendering render_pixels(const Canvas& canvas, const Colour& colour, const ColourMapping& mapping,
                        const Selection& selection, const PixelTarget& target);

}  // namespace j2kcuda
