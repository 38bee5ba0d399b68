// The properties of j2kcudadec.
#pragma once

#include <j2kcuda/encode_settings.h>
#include <j2kcuda/selection.h>

#include "common/element/properties.h"
#include "stages/image/colour/colour_mapping.h"

namespace j2kcuda::gst {

enum class XyzOutput { kAuto, kRaw, kSrgb, kBt709, kP3 };

// The part that shapes the output.
struct PictureSettings {
  Selection selection;
  XyzOutput xyz_output = XyzOutput::kAuto;
  bool apply_icc = true;
  bool auto_reduce = false;
  ColourSettings colour;
  std::string bands;
  GstVideoFieldOrder field_order = GST_VIDEO_FIELD_ORDER_UNKNOWN;

  bool operator==(const PictureSettings&) const = default;
};

struct DecoderSettings : CommonSettings {
  PictureSettings picture;
  bool validate = false;
  Profile validated_profile = Profile::kNone;

  static void add_properties(PropertyTable<DecoderSettings>& table);
};

}  // namespace j2kcuda::gst
