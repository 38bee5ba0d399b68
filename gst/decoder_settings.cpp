#include "decoder_settings.h"

namespace j2kcuda::gst {

void DecoderSettings::add_properties(PropertyTable<DecoderSettings>& table) {
  static constexpr GEnumValue kXyzOutputs[] = {
      {0, "Raw if downstream names j2k-components=xyz, else sRGB", "auto"},
      {1, "Unchanged, as X'Y'Z' in the R, G and B channels", "raw"},
      {2, "sRGB", "srgb"},
      {3, "BT.709 primaries for a BT.1886 (gamma 2.4) screen", "bt709"},
      {4, "Display P3", "p3"},
      {},
  };
  constexpr Mutable kLive = Mutable::kWhilePlaying;
  table.add_enum({"xyz-output", "X'Y'Z' output", "What becomes of cinema X'Y'Z'", kLive},
                 J2K_FIELD(picture.xyz_choice), "GstJ2kCudaXyzOutput", kXyzOutputs);
  table.add({"apply-icc", "Apply ICC profiles", "Convert pictures that have an ICC profile to sRGB", kLive},
            J2K_FIELD(picture.apply_icc));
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
