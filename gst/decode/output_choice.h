// Chooses the raw video that suits a picture best among what downstream accepts.
#pragma once

#include <optional>

#include "handles.h"
#include "image/colour_mapping.h"
#include "image/rendering.h"

namespace j2kcuda::gst {

struct OutputWish {
  const Canvas& canvas;
  const Colour& colour;
  PixelGrid grid;
  std::optional<XyzOutput> xyz;  // None: raw if downstream names X'Y'Z', else sRGB.
  bool apply_icc;
  bool has_gpu;
  const GstStructure* input_caps;  // May be null.
  std::optional<GstVideoFieldOrder> interlacing;
  bool needs_every_chroma_row;
  bool keeps_hdr_data;
};

struct OutputChoice {
  Mini<GstCaps> caps;
  bool on_device = false;
  PixelFormat format;
  ColourMapping mapping;
};

// Nothing if downstream accepts no format that can be written.
std::optional<OutputChoice> choose_output(const OutputWish& wish, const GstCaps* downstream);

}  // namespace j2kcuda::gst
