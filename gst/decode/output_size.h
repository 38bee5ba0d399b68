// The size to which a picture is scaled for a downstream that does not take its own.
#pragma once

#include "common/handles.h"
#include "runtime/geometry.h"

namespace j2kcuda::gst {

struct OutputSize {
  int width = 0;
  int height = 0;
  int pixel_width = 1;  // The pixel aspect ratio.
  int pixel_height = 1;
  Rect content;  // The rest is border.

  void write(GstStructure* caps) const;
};

// The nearest size that `offer` takes. The picture keeps its shape: by a size that is left open, or else by
// the pixel aspect ratio, or else by borders. Rows come in multiples of `row_unit` where there is a choice.
OutputSize fit_size(const OutputSize& picture, const GstStructure* offer, int row_unit);

}  // namespace j2kcuda::gst
