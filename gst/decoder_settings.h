// The properties of j2kcudadec.
#pragma once

#include <j2kcuda/selection.h>

#include <optional>

#include "backend.h"
#include "codestream/limits.h"
#include "engine/decode_stream.h"
#include "image/colour_mapping.h"

namespace j2kcuda::gst {

// The part that shapes the output.
struct PictureSettings {
  Selection selection;
  std::optional<XyzOutput> xyz;  // None for auto.
  bool apply_icc = true;

  bool operator==(const PictureSettings&) const = default;
};

struct DecoderSettings {
  BackendChoice backend = BackendChoice::kAuto;
  int device_id = -1;
  uint32_t max_frames_in_flight = 0;
  uint64_t max_device_memory = kDefaultMemoryCap;
  uint64_t max_pixels = limits::kDefaultMaxPixels;
  PictureSettings picture;

  // The read-only `stats`, which the element answers itself.
  static constexpr guint kStatsProperty = 1;
  static void install_properties(GObjectClass* klass);

  // False for an unknown id.
  bool set(guint id, const GValue* value);
  bool get(guint id, GValue* value) const;
};

}  // namespace j2kcuda::gst
