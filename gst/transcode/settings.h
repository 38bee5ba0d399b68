// The properties of j2kcudatranscode.
#pragma once

#include <j2kcuda/transcoder.h>

#include "common/element/properties.h"

namespace j2kcuda::gst {

// The `coder` property, which knows whether it was set.
struct CoderChoice {
  CoderChoice() = default;
  explicit CoderChoice(int value) : format(static_cast<Format>(value)), is_set(true) {}
  explicit operator int() const { return static_cast<int>(format); }

  Format format = Format::kHt;
  bool is_set = false;
};

struct TranscoderSettings : CommonSettings {
  CoderChoice coder;
  TranscodeSettings coding;  // Its format, container and frame rate come from the caps.
  uint32_t bitrate = 0;      // In kbit/s.

  static void add_properties(PropertyTable<TranscoderSettings>& table);
};

}  // namespace j2kcuda::gst
