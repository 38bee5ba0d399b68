// What a picture is, apart from how it is coded: the codestream stage fills these in and the image
// stage reads them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/geometry.h"

namespace j2kcuda {

using Bytes = std::span<const uint8_t>;

struct Component {
  int depth = 8;
  bool is_signed = false;
  int dx = 1;
  int dy = 1;

  bool operator==(const Component&) const = default;
};

// An area of the reference grid and the components that sample it.
struct Canvas {
  Rect area;
  std::vector<Component> components;

  bool operator==(const Canvas&) const = default;
};

enum class ColourModel { kGrey, kRgb, kYcbcr, kXyz, kCmyk, kLab };

// A colour signal by the code points of ITU-T H.273.
struct Signal {
  static constexpr int kUnspecified = 2;
  static constexpr int kPrimariesBt709 = 1;
  static constexpr int kPrimariesBt2020 = 9;
  static constexpr int kPrimariesXyz = 10;
  static constexpr int kPrimariesP3D65 = 12;
  static constexpr int kTransferBt709 = 1;
  static constexpr int kTransferSrgb = 13;
  static constexpr int kTransferPq = 16;
  static constexpr int kTransferCinema = 17;
  static constexpr int kTransferHlg = 18;
  static constexpr int kMatrixRgb = 0;
  static constexpr int kMatrixBt709 = 1;
  static constexpr int kMatrixBt601 = 6;
  static constexpr int kMatrixBt2020 = 9;
  // GStreamer has these, and H.273 does not. They are stored as unspecified.
  static constexpr int kFirstOwnCode = 1 << 16;
  static constexpr int kPrimariesAdobe = kFirstOwnCode;
  static constexpr int kTransferAdobe = kFirstOwnCode;
  static constexpr int kTransferGamma18 = kFirstOwnCode + 1;
  static constexpr int kTransferGamma20 = kFirstOwnCode + 2;

  int primaries = kUnspecified;
  int transfer = kUnspecified;
  int matrix = kUnspecified;
  bool full_range = true;

  [[nodiscard]] constexpr bool is_hdr() const { return transfer == kTransferPq || transfer == kTransferHlg; }

  // With the other's primaries and transfer, where it specifies them.
  [[nodiscard]] constexpr Signal with_look_of(const Signal& other) const {
    return {other.primaries != kUnspecified ? other.primaries : primaries,
            other.transfer != kUnspecified ? other.transfer : transfer, matrix, full_range};
  }

  [[nodiscard]] constexpr Signal as_stored() const {
    return {primaries < kFirstOwnCode ? primaries : kUnspecified,
            transfer < kFirstOwnCode ? transfer : kUnspecified, matrix, full_range};
  }

  bool operator==(const Signal&) const = default;
};

constexpr Signal kSrgbSignal{Signal::kPrimariesBt709, Signal::kTransferSrgb, Signal::kMatrixRgb, true};
constexpr Signal kBt709Signal{Signal::kPrimariesBt709, Signal::kTransferBt709, Signal::kMatrixBt709, false};
constexpr Signal kBt601Signal{6, 6, Signal::kMatrixBt601, false};
constexpr Signal kCinemaSignal{Signal::kPrimariesXyz, Signal::kTransferCinema, Signal::kMatrixRgb, true};

constexpr Signal usual_video_signal(int64_t lines) { return lines > 576 ? kBt709Signal : kBt601Signal; }

// Where subsampled chroma lies: on the first of its pixels, or else in the middle of them.
struct Siting {
  bool is_cosited_across = false;
  bool is_cosited_down = false;

  bool operator==(const Siting&) const = default;
};

constexpr Siting kVideoSiting{true, false};

// Full-range BT.601 is JPEG's, whose chroma lies in the middle.
constexpr Siting usual_siting(const Signal& signal) {
  return signal.full_range && signal.matrix == Signal::kMatrixBt601 ? Siting() : kVideoSiting;
}

// A colour or opacity channel: a component's samples, or what a palette makes of them.
struct Channel {
  int component = 0;
  int depth = 8;
  std::vector<uint32_t> palette;  // Unsigned values; empty where the samples are used directly.

  bool operator==(const Channel&) const = default;
};

// The range and offset of L*, a* and b* (T.801 M.11.7.4.1).
struct LabCoding {
  std::array<double, 3> range{};
  std::array<double, 3> offset{};

  bool operator==(const LabCoding&) const = default;
};

struct Colour {
  ColourModel model = ColourModel::kGrey;
  std::vector<Channel> channels;  // In the model's order.
  std::optional<Channel> alpha;
  bool premultiplied = false;
  bool inverted = false;  // Bi-level, with 1 for black.
  bool romm = false;      // RGB in the ROMM (ProPhoto) space.
  Signal signal;
  Siting siting;
  bool repeats_chroma = false;  // For each of its pixels, where others interpolate it.
  double peak_luminance = 0;    // Of PQ pictures, in cd/m2; 0 if it is not known.
  bool is_assumed = false;      // The evidence leaves its model, matrix or range open.
  LabCoding lab;
  std::vector<uint8_t> icc_profile;
  std::string caveat;  // Says what could not be understood, if anything.

  // A mean of a palette's indices means nothing, so such a picture has no true lower resolutions.
  [[nodiscard]] bool has_palette() const {
    return std::ranges::any_of(channels, [](const Channel& channel) { return !channel.palette.empty(); });
  }

  bool operator==(const Colour&) const = default;
};

// All that a picture has, in the order of an array's bands.
struct Bands {
  std::vector<Channel> channels;
  std::optional<Colour> ycbcr;  // If the first three are that, and are to become RGB.
};

}  // namespace j2kcuda
