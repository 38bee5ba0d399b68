// How a picture is to be encoded.
#pragma once

#include <cstdint>

namespace j2kcuda {

enum class Coder { kAuto, kClassic, kHt };  // kAuto is classic, unless the profile needs HT.
enum class Profile { kNone, kDci2k, kDci4k, kImf, kImfHt, kBroadcast };
enum class PacketOrder { kAuto, kLrcp, kRlcp, kRpcl, kPcrl, kCprl };
enum class Container { kCodestream, kCodestreamBox, kFile };  // A file is JP2, or JPH for HT.

struct FrameRate {
  uint32_t frames = 0;  // 0 if it is not known.
  uint32_t seconds = 1;

  bool operator==(const FrameRate&) const = default;
};

// With no cap, quality or PSNR the result is lossless, unless the profile rules that out. What is left
// at its default is the profile's choice; a setting that the profile forbids is an error.
struct EncodeSettings {
  Coder coder = Coder::kAuto;
  uint64_t max_bytes = 0;  // A hard cap on the whole result, beside `quality` or `psnr` too; 0 for none.
  uint32_t quality = 0;    // 1 to 100; 0 for none.
  double psnr = 0;         // In dB, over all samples; 0 for none.
  Profile profile = Profile::kNone;
  FrameRate frame_rate;  // Profiles need it.

  int levels = -1;           // 0 to 10; 5 by default.
  uint32_t block_width = 0;  // Powers of two from 4, with at most 4096 samples; 64 by default.
  uint32_t block_height = 0;
  uint32_t precinct_width = 0;  // Powers of two from 2; by default a resolution has one precinct.
  uint32_t precinct_height = 0;
  uint32_t tile_width = 0;  // By default the picture's.
  uint32_t tile_height = 0;
  PacketOrder progression = PacketOrder::kAuto;  // LRCP, or RPCL for HT, by default.
  uint32_t layers = 1;  // Up to 16, each with twice the bytes of the last; classic only.
  bool tlm = false;
  bool plt = false;
  bool sop = false;
  bool eph = false;
  Container container = Container::kCodestream;

  bool operator==(const EncodeSettings&) const = default;
};

}  // namespace j2kcuda
