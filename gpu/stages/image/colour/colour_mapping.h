// How a picture's colours become those that are asked for.
#pragma once

#include <j2kcuda/colour_settings.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "stages/image/colour/colour_math.h"
#include "stages/image/colour/light.h"
#include "tables/picture.h"

namespace j2kcuda {

constexpr int kMaxColours = 4;

// Of these signals only the primaries and the transfer count.
struct ColourOptions {
  std::optional<Signal> target =
      kSrgbSignal;  // None to keep the picture's, as what it leaves unspecified does.
  std::optional<Signal> cinema = kSrgbSignal;  // What X'Y'Z' is taken to first. None to leave it raw.
  CinemaWhite white = CinemaWhite::kD65;
  bool apply_icc = true;
};

// A curve for each channel, or one for all, and what takes their light to XYZ with a white of D65.
struct LightSource {
  std::vector<Chord> curves;
  Matrix3 to_xyz = kIdentity;

  template <class Curve>
  void add_curve(Curve curve) {
    constexpr double kLast = kCurveChords - 1;
    for (int i = 0; i < kCurveChords; ++i)
      curves.push_back(Chord::of(curve, std::max(i - 0.5, 0.0) / kLast, std::min(i + 0.5, kLast) / kLast));
  }
};

// sRGB colours at evenly spaced points of the channels, the first of which changes slowest.
struct Lattice {
  uint32_t points = 0;  // Along each axis.
  std::vector<float> colours;
};

struct ColourMapping {
  // What comes out: grey, RGB, YCbCr or XYZ.
  ColourModel model = ColourModel::kRgb;
  Signal signal;
  std::string caveat;

  // Each channel's code values become (code - offset) / scale and are mixed. They then go through the lattice
  // and through light, if there are such steps.
  std::array<CodeRange, kMaxColours> ranges{};
  Matrix3 mix = kIdentity;
  Vector3 mix_offset{};
  Lattice lattice;
  std::optional<LightMap> light;
  std::vector<Chord> curves;
  std::vector<Chord> gains;
  double peak = 0;  // Of the source in cd/m2, if it is tone-mapped.

  [[nodiscard]] bool is_linear() const { return lattice.points == 0 && !light; }
};

// Whether samples of one signal serve for the other, but for matrix and range. All ordinary BT.601, BT.709
// and sRGB pictures do, as in FFmpeg and GStreamer.
bool look_alike(const Signal& first, const Signal& second);

// Whether its primaries and transfer can be converted from and to.
bool is_convertible(const Signal& signal);

// Colours that cannot be converted are left as they are, with a caveat.
ColourMapping map_colours(const Colour& colour, const ColourOptions& options);

}  // namespace j2kcuda
