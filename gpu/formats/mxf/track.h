// What an MXF file's header says of a track.
#pragma once

#include <j2kcuda/encode_settings.h>
#include <j2kcuda/selection.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <variant>

#include "formats/mxf/partition.h"

namespace j2kcuda::mxf {

// With the lowest frame rate that is taken, this many frames still have a time in 63 bits of nanoseconds.
constexpr uint64_t kMaxFrames = 1 << 27;
constexpr double kLowestFrameRate = 1 / 60.0;

// SMPTE ST 2086.
struct MasteringDisplay {
  using Point = std::array<uint16_t, 2>;  // x and y, in units of 0.00002.

  std::array<Point, 3> primaries{};  // Red, green, blue.
  Point white{};
  uint32_t max_luminance = 0;  // In units of 0.0001 cd/m2.
  uint32_t min_luminance = 0;
};

// In cd/m2.
struct LightLevel {
  uint16_t content = 0;
  uint16_t frame_average = 0;
};

enum class Scan {
  kProgressive,
  kSegmented,  // Progressive, but stored as two fields.
  kInterlaced,
};

struct Picture {
  int width = 0;  // Of a frame; 0 if it is not stated.
  int height = 0;
  Window display;  // The part of the frame that is shown; all 0 if it is not stated.
  Rational pixel_aspect{1, 1};
  Scan scan = Scan::kProgressive;
  bool stores_top_field_first = true;
  bool shows_top_field_first = true;
  bool is_stereoscopic = false;
  std::optional<ColourModel> model;
  Signal signal;
  std::optional<Siting> siting;
  std::optional<MasteringDisplay> mastering_display;
  std::optional<LightLevel> light_level;
  Profile profile = Profile::kNone;  // The one that the file promises, if Rsiz need not be asked.
};

// Numbered as the cinema channel labels are (SMPTE ST 428-12).
enum class Speaker : uint8_t {
  kUnknown,
  kLeft,
  kRight,
  kCentre,
  kLowFrequency,
  kLeftSurround,
  kRightSurround,
  kLeftSide,
  kRightSide,
  kLeftRear,
  kRightRear,
  kLeftCentre,
  kRightCentre,
  kCentreSurround,
  kHearingImpaired,
  kNarration,
};

struct Channel {
  Speaker speaker = Speaker::kUnknown;
  bool is_programme = false;  // It is of the main sound field, in which no speaker comes twice.
};

// Interleaved PCM.
struct Sound {
  int rate = 0;
  int channels = 0;
  int sample_bytes = 0;
  bool is_big_endian = false;
  std::vector<Channel> labels;  // One for each channel, or none.
  int unplaced = 0;             // Channels of the main sound field whose loudspeakers are not known here.
  std::string language;
  // Of a clip: the samples before its origin and, once the clip has been found, those from there on.
  uint64_t origin = 0;
  uint64_t samples = 0;

  [[nodiscard]] uint64_t block_bytes() const { return uint64_t{1} * channels * sample_bytes; }
};

// SMPTE ST 429-6.
struct Encryption {
  Label context_id;
  Label key_id;
  bool has_integrity_codes = false;
};

struct Track {
  uint32_t number = 0;  // The end of its elements' keys; 0 if it is not stated.
  Rational frame_rate;
  uint64_t frames = 0;  // 0 if it is not stated.
  uint64_t origin = 0;  // Those of them that precede its start.
  bool is_clip_wrapped = false;
  int elements_per_frame = 1;  // 2 for a pair of eyes, or for fields that are wrapped apart.
  int edit_units_per_frame = 1;
  std::variant<Picture, Sound> essence;
  Label file_id;  // The id by which a playlist knows the file.
  std::optional<Encryption> encryption;

  [[nodiscard]] const Picture* picture() const { return std::get_if<Picture>(&essence); }
  [[nodiscard]] const Sound* sound() const { return std::get_if<Sound>(&essence); }

  [[nodiscard]] uint64_t frames_from_origin() const { return frames - std::min(frames, origin); }

  // Such a clip has no frames of its own, so the reader cuts it at `frame_rate`.
  [[nodiscard]] bool is_sound_clip() const { return sound() != nullptr && is_clip_wrapped; }
  [[nodiscard]] uint64_t first_sample(uint64_t frame) const {
    return rescale(frame, frame_rate, {sound()->rate});
  }
  [[nodiscard]] uint64_t frame_with_sample(uint64_t sample) const {
    const uint64_t nearest = rescale(sample, {sound()->rate}, frame_rate);
    return first_sample(nearest) > sample ? nearest - 1 : nearest;
  }

  // For a track whose edit units turn out to be fields.
  void pair_edit_units() {
    edit_units_per_frame = 2;
    frame_rate.denominator *= 2;
    frames /= 2;
    origin /= 2;
  }

  // Sound is wrapped by the picture's edit units, even where its track counts in samples.
  void follow(const Track& first) {
    origin = static_cast<uint64_t>(std::min<double>(
        std::round(static_cast<double>(origin) * first.frame_rate.value() / frame_rate.value()), kMaxFrames));
    frame_rate = first.frame_rate;
    elements_per_frame = first.edit_units_per_frame;
  }
};

}  // namespace j2kcuda::mxf
