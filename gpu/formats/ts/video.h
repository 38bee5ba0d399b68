// JPEG 2000 in a transport stream: its descriptor (H.222.0 2.6.80), and the header of each frame (annex S).
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tables/picture.h"

namespace j2kcuda::ts {

constexpr uint8_t kVideoStreamType = 0x21;
constexpr uint8_t kVideoDescriptorTag = 0x32;

// In the units of SMPTE ST 2086, with the primaries in the order green, blue, red.
struct Mastering {
  std::array<uint16_t, 8> chromaticities{};  // x and y of each primary, and of white.
  uint32_t most_luminance = 0;
  uint32_t least_luminance = 0;
  uint16_t max_cll = 0;
  uint16_t max_fall = 0;

  bool operator==(const Mastering&) const = default;
};

struct VideoFormat {
  uint16_t rsiz = 0;
  uint32_t width = 0;
  uint32_t height = 0;  // Of a field, if there are fields.
  uint32_t max_bit_rate = 0;
  uint16_t frames = 0;  // In so many `seconds`.
  uint16_t seconds = 0;
  std::optional<Signal> signal;
  bool is_xyz = false;
  bool is_interlaced = false;
  bool is_bottom_first = false;  // Only a frame's header says this.
  int stripes = 1;
  uint16_t stripe_height = 0;
  std::optional<Mastering> mastering;

  bool operator==(const VideoFormat&) const = default;
};

// Both are of the body, without the tag and the length. Reading throws if it is too short.
VideoFormat read_video_descriptor(Bytes body);
std::vector<uint8_t> write_video_descriptor(const VideoFormat& format);

// The most that the level of a broadcast profile allows; 0 for other codestreams.
uint32_t level_bit_rate(uint16_t rsiz);

using Timecode = std::array<uint8_t, 4>;  // Hours, minutes, seconds and frames.

struct AccessUnit {
  bool has_header = false;  // FFmpeg writes none.
  VideoFormat format;       // The descriptor's, overruled by what the header says.
  std::optional<Timecode> timecode;
  uint64_t stated_bytes = 0;
  std::vector<Bytes> codestreams;
  bool is_whole = false;  // They are as many as they should be, and each ends where its lengths say.
};

// Takes any bytes. The codestreams are found by their own lengths, since the header's sizes may be wrong.
AccessUnit read_access_unit(Bytes payload, const VideoFormat& described = {});

// What goes before the codestreams.
std::vector<uint8_t> write_access_unit_header(const VideoFormat& format, const Timecode& timecode,
                                              std::span<const Bytes> codestreams);

}  // namespace j2kcuda::ts
