// Chooses the raw video that suits a picture best among what downstream accepts.
#pragma once

#include <optional>

#include "common/framing/frame_shape.h"
#include "decode/decoder_settings.h"
#include "decode/named_colour.h"
#include "decode/output_colour.h"
#include "decode/output_size.h"

namespace j2kcuda::gst {

struct OutputWish {
  const FrameShape& shape;
  const PlacedFrame& placed;
  const Colour& colour;
  const PictureSettings& settings;
  bool has_gpu;
  bool has_device_nvmm;            // Otherwise NVMM surfaces are in pinned memory.
  const GstStructure* input_caps;  // May be null.
  std::optional<GstVideoFieldOrder> interlacing;
  NamedColour named;
};

enum class OutputMemory { kSystem, kCuda, kNvmm };

struct OutputChoice {
  Mini<GstCaps> caps;
  OutputMemory memory = OutputMemory::kSystem;
  PixelTarget target;  // Without its scan and its scaling.
  ColourMapping mapping;
  std::optional<OutputSize> scaled;
  Keeps keeps = Keeps::kPicture;
};

// Nothing if downstream accepts no format that can be written.
std::optional<OutputChoice> choose_output(const OutputWish& wish, const GstCaps* downstream);

}  // namespace j2kcuda::gst
