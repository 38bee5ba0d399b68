#include "transcode/settings.h"

#include "common/element/colour_properties.h"
#include "tables/decode_tables.h"

namespace j2kcuda::gst {

void TranscoderSettings::add_properties(PropertyTable<TranscoderSettings>& table) {
  static constexpr GEnumValue kCoders[] = {
      {static_cast<int>(Format::kClassic), "JPEG 2000 Part 1", "classic"},
      {static_cast<int>(Format::kHt), "HTJ2K (Part 15)", "ht"},
      {},
  };
  constexpr Mutable kLive = Mutable::kWhilePlaying;
  table.add_enum({"coder", "Block coder", "The block coder of JPEG 2000 output", kLive}, J2K_FIELD(coder),
                 "GstJ2kCudaTargetCoder", kCoders);
  table.add({"strict", "Strict",
             "A frame that is damaged or cannot be carried over exactly is an error, not a warning", kLive},
            J2K_FIELD(coding.strict));
  table.add({"quality", "Quality", "From JPEG as in j2kcudaenc (0: lossless); to JPEG as in libjpeg (0: 75)",
             kLive},
            J2K_FIELD(coding.quality), 0, 100);
  table.add({"bitrate", "Bitrate", "From JPEG: hard cap on every frame, in kbit/s (0: none)", kLive},
            J2K_FIELD(bitrate), 0, G_MAXUINT);
  table.add(
      {"max-frame-bytes", "Frame bytes", "From JPEG: hard cap on every frame, in bytes (0: none)", kLive},
      J2K_FIELD(coding.max_bytes), 0, G_MAXUINT64);
  table.add({"reduce", "Reduce", "To JPEG: resolution levels to discard, each halving both sides", kLive},
            J2K_FIELD(coding.reduce), 0, kMaxLevels);
  add_colour_properties(table, J2K_FIELD(coding.colour));
}

}  // namespace j2kcuda::gst
