// The properties of j2kcudadec.
#pragma once

#include <j2kcuda/encode_settings.h>
#include <j2kcuda/selection.h>

#include <optional>

#include "image/colour_mapping.h"
#include "properties.h"

namespace j2kcuda::gst {

// The part that shapes the output.
struct PictureSettings {
  Selection selection;
  int xyz_choice = 0;  // 0 is auto; the others are one more than their XyzOutput.
  bool apply_icc = true;
  bool auto_reduce = false;
  std::string colorimetry;  // Empty to believe the stream.
  GstVideoFieldOrder field_order = GST_VIDEO_FIELD_ORDER_UNKNOWN;

  [[nodiscard]] std::optional<XyzOutput> xyz() const {
    return xyz_choice == 0 ? std::nullopt : std::optional(static_cast<XyzOutput>(xyz_choice - 1));
  }
  bool operator==(const PictureSettings&) const = default;
};

struct DecoderSettings : CommonSettings {
  PictureSettings picture;
  bool validate = false;
  Profile validated_profile = Profile::kNone;

  static void add_properties(PropertyTable<DecoderSettings>& table);
};

}  // namespace j2kcuda::gst
