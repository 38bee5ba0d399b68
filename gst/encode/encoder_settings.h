// The properties of j2kcudaenc.
#pragma once

#include <j2kcuda/encode_settings.h>

#include "common/element/properties.h"

namespace j2kcuda::gst {

struct EncoderSettings : CommonSettings {
  EncodeSettings coding;  // Its frame rate and container come from the caps.
  uint32_t bitrate = 0;   // In kbit/s.
  uint32_t fields = 0;    // Codestreams to an interlaced frame; 0 to choose.

  static void add_properties(PropertyTable<EncoderSettings>& table);
};

}  // namespace j2kcuda::gst
