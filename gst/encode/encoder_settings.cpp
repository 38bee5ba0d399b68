#include "encode/encoder_settings.h"

#include "tables/encode_tables.h"

namespace j2kcuda::gst {
namespace {

constexpr GEnumValue kCoders[] = {
    {static_cast<int>(Coder::kClassic), "JPEG 2000 Part 1", "classic"},
    {static_cast<int>(Coder::kHt), "HTJ2K (Part 15)", "ht"},
    {},
};

constexpr GEnumValue kProfiles[] = {
    {static_cast<int>(Profile::kNone), "No restrictions", "none"},
    {static_cast<int>(Profile::kDci2k), "2K digital cinema", "dci-2k"},
    {static_cast<int>(Profile::kDci4k), "4K digital cinema", "dci-4k"},
    {static_cast<int>(Profile::kImf), "IMF, lossy or reversible", "imf"},
    {static_cast<int>(Profile::kImfHt), "IMF Application 2E with HTJ2K", "imf-ht"},
    {static_cast<int>(Profile::kBroadcast), "Broadcast contribution", "broadcast"},
    {},
};

constexpr GEnumValue kProgressions[] = {
    {static_cast<int>(PacketOrder::kAuto), "The profile's; else LRCP, or RPCL for HT", "auto"},
    {static_cast<int>(PacketOrder::kLrcp), "Layer, resolution, component, position", "lrcp"},
    {static_cast<int>(PacketOrder::kRlcp), "Resolution, layer, component, position", "rlcp"},
    {static_cast<int>(PacketOrder::kRpcl), "Resolution, position, component, layer", "rpcl"},
    {static_cast<int>(PacketOrder::kPcrl), "Position, component, resolution, layer", "pcrl"},
    {static_cast<int>(PacketOrder::kCprl), "Component, position, resolution, layer", "cprl"},
    {},
};

}  // namespace

void EncoderSettings::add_properties(PropertyTable<EncoderSettings>& table) {
  constexpr Mutable kLive = Mutable::kWhilePlaying;
  constexpr Mutable kReady = Mutable::kInReady;
  table.add_enum(
      {"coder", "Block coder", "The block coder; if it is not set, profile=imf-ht takes ht", kReady},
      J2K_FIELD(coding.coder), "GstJ2kCudaCoder", kCoders);
  table.add_enum({"profile", "Profile", "Sets all that the profile fixes, and its byte caps", kReady},
                 J2K_FIELD(coding.profile), "GstJ2kCudaProfile", kProfiles);
  table.add({"bitrate", "Bitrate", "Hard cap on every frame, headers included, in kbit/s (0: none)", kLive},
            J2K_FIELD(bitrate), 0, G_MAXUINT);
  table.add({"max-frame-bytes", "Frame bytes",
             "Hard cap on every frame, headers included, in bytes (0: none)", kLive},
            J2K_FIELD(coding.max_bytes), 0, G_MAXUINT64);
  table.add({"quality", "Quality", "From 1 to 100, about half a decibel apart (0: not used)", kLive},
            J2K_FIELD(coding.quality), 0, 100);
  table.add({"psnr", "PSNR", "The PSNR to reach, in dB; not beside quality (0: not used)", kLive},
            J2K_FIELD(coding.psnr), 0, 120);
  table.add(
      {"fields", "Fields",
       "Codestreams to an interlaced frame (0: two, unless downstream or the format rules that out)", kReady},
      J2K_FIELD(fields), 0, 2);
  table.add({"levels", "Levels", "Wavelet levels (-1: 5, or the profile's most)", kReady},
            J2K_FIELD(coding.levels), -1, kMaxEncodedLevels);
  table.add(
      {"block-width", "Block width", "Code-block width, a power of two (0: 64, or the profile's)", kReady},
      J2K_FIELD(coding.block_width), 0, 1024);
  table.add(
      {"block-height", "Block height", "Code-block height, a power of two (0: 64, or the profile's)", kReady},
      J2K_FIELD(coding.block_height), 0, 1024);
  table.add({"precinct-width", "Precinct width",
             "Precinct width, a power of two (0: the largest, or the profile's)", kReady},
            J2K_FIELD(coding.precinct_width), 0, 32768);
  table.add(
      {"precinct-height", "Precinct height", "Precinct height, a power of two (0: as the width)", kReady},
      J2K_FIELD(coding.precinct_height), 0, 32768);
  table.add({"tile-width", "Tile width", "Tile width (0: the picture's)", kReady},
            J2K_FIELD(coding.tile_width), 0, G_MAXINT);
  table.add({"tile-height", "Tile height", "Tile height (0: the picture's)", kReady},
            J2K_FIELD(coding.tile_height), 0, G_MAXINT);
  table.add_enum({"progression", "Progression", "The order of the packets", kReady},
                 J2K_FIELD(coding.progression), "GstJ2kCudaProgression", kProgressions);
  table.add(
      {"layers", "Layers", "Quality layers, each with twice the bytes of the last; classic only", kReady},
      J2K_FIELD(coding.layers), 1, kMaxEncodedLayers);
  table.add({"tlm", "TLM", "Write the tile-parts' lengths; every profile does", kReady},
            J2K_FIELD(coding.tlm));
  table.add({"plt", "PLT", "Write the packets' lengths", kReady}, J2K_FIELD(coding.plt));
  table.add({"sop", "SOP", "Write a marker before each packet", kReady}, J2K_FIELD(coding.sop));
  table.add({"eph", "EPH", "Write a marker after each packet header", kReady}, J2K_FIELD(coding.eph));
}

}  // namespace j2kcuda::gst
