// The properties of j2kcudatranscode.
#pragma once

#include <j2kcuda/transcoder.h>

#include "common/element/properties.h"

namespace j2kcuda::gst {

struct TranscoderSettings : CommonSettings {
  Format coder = Format::kHt;
  TranscodeSettings coding;  // Its format, container and frame rate come from the caps.
  uint32_t bitrate = 0;      // In kbit/s.

  static void add_properties(PropertyTable<TranscoderSettings>& table);
};

}  // namespace j2kcuda::gst
