#include "decode/decoder_settings.h"

#include "common/element/colour_properties.h"
#include "tables/decode_tables.h"

namespace j2kcuda::gst {

void DecoderSettings::add_properties(PropertyTable<DecoderSettings>& table) {
  static constexpr GEnumValue kXyzOutputs[] = {
      {0, "As downstream names; else BT.709 in YCbCr formats and sRGB in others", "auto"},
      {1, "Unchanged, as X'Y'Z' in the R, G and B channels", "raw"},
      {2, "sRGB", "srgb"},
      {3, "BT.709 primaries for a BT.1886 (gamma 2.4) screen", "bt709"},
      {4, "Display P3", "p3"},
      {},
  };
  static constexpr GEnumValue kFieldOrders[] = {
      {GST_VIDEO_FIELD_ORDER_UNKNOWN, "As the caps say", "auto"},
      {GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST, "The first codestream is the top field", "top-field-first"},
      {GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST, "The first codestream is the bottom field",
       "bottom-field-first"},
      {},
  };
  static constexpr GEnumValue kProfiles[] = {
      {static_cast<int>(Profile::kNone), "The one that the container or the codestream names", "auto"},
      {static_cast<int>(Profile::kDci2k), "2K digital cinema", "dci-2k"},
      {static_cast<int>(Profile::kDci4k), "4K digital cinema", "dci-4k"},
      {static_cast<int>(Profile::kImf), "IMF", "imf"},
      {static_cast<int>(Profile::kImfHt), "IMF with HTJ2K", "imf-ht"},
      {static_cast<int>(Profile::kBroadcast), "Broadcast", "broadcast"},
      {},
  };
  constexpr Mutable kLive = Mutable::kWhilePlaying;
  table.add_enum({"xyz-output", "X'Y'Z' output", "What becomes of cinema X'Y'Z'", kLive},
                 J2K_FIELD(picture.xyz_output), "GstJ2kCudaXyzOutput", kXyzOutputs);
  table.add({"apply-icc", "Apply ICC profiles", "Convert pictures that have an ICC profile to sRGB", kLive},
            J2K_FIELD(picture.apply_icc));
  add_colour_properties(table, J2K_FIELD(picture.colour));
  table.add(
      {"bands", "Bands",
       "The components to show as grey or RGB, and alpha, such as 3,2,1 (empty: as the file says)", kLive},
      J2K_FIELD(picture.bands));
  table.add_enum({"field-order", "Field order",
                  "Weave pairs of codestreams in this order, whatever the caps say", kLive},
                 J2K_FIELD(picture.field_order), "GstJ2kCudaFieldOrder", kFieldOrders);
  table.add(
      {"validate", "Validate", "Post a message for each profile rule or byte cap that a frame breaks", kLive},
      J2K_FIELD(validate));
  table.add_enum(
      {"validate-profile", "Profile to validate", "The profile whose rules validate applies", kLive},
      J2K_FIELD(validated_profile), "GstJ2kCudaValidatedProfile", kProfiles);
  table.add({"reduce", "Reduce", "Resolution levels to discard; each halves the width and height", kLive},
            J2K_FIELD(picture.selection.reduce), 0, kMaxLevels);
  table.add({"auto-reduce", "Reduce automatically",
             "Also discard the levels that a cudatensorconvert downstream does not need", kLive},
            J2K_FIELD(picture.auto_reduce));
  table.add({"max-layers", "Layers", "Quality layers to decode (0: all)", kLive},
            J2K_FIELD(picture.selection.max_layers), 0, G_MAXUINT16);
  table.add({"crop-x", "Crop x", "Left edge of the window, in full-size pixels", kLive},
            J2K_FIELD(picture.selection.window.x), 0, G_MAXINT);
  table.add({"crop-y", "Crop y", "Top edge of the window, in full-size pixels", kLive},
            J2K_FIELD(picture.selection.window.y), 0, G_MAXINT);
  table.add(
      {"crop-width", "Crop width", "Width of the window, in full-size pixels (0: to the right edge)", kLive},
      J2K_FIELD(picture.selection.window.width), 0, G_MAXINT);
  table.add({"crop-height", "Crop height",
             "Height of the window, in full-size pixels (0: to the bottom edge)", kLive},
            J2K_FIELD(picture.selection.window.height), 0, G_MAXINT);
}

}  // namespace j2kcuda::gst
