// How a picture's colours become ones that video can carry: grey, RGB, YCbCr or raw X'Y'Z'.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "image/colour_math.h"
#include "image/conversion.h"
#include "runtime/picture.h"

namespace j2kcuda {

enum class XyzOutput { kRaw, kSrgb, kBt709, kP3 };

struct ColourOptions {
  XyzOutput xyz = XyzOutput::kSrgb;
  bool apply_icc = true;

  bool operator==(const ColourOptions&) const = default;
};

struct ColourMapping {
  // What comes out: grey, RGB, YCbCr or XYZ.
  ColourModel model = ColourModel::kRgb;
  Signal signal;
  std::string caveat;

  // Each channel's code values become (code - offset) / scale, are mixed, and then mapped.
  std::array<CodeRange, kMaxColours> ranges{};
  Matrix3 mix = kIdentity;
  Vector3 mix_offset{};
  MappingKind kind = MappingKind::kNone;
  std::vector<float> tables;
  std::array<uint32_t, 3> curves{};
  Matrix3 primaries = kIdentity;
  bool pure_gamma = false;
  uint32_t lattice_points = 0;

  // Appends a curve, sampled from 0 to 1, and returns where it starts.
  template <class Curve>
  uint32_t add_curve(Curve curve) {
    kind = MappingKind::kCurves;
    const auto start = static_cast<uint32_t>(tables.size());
    for (int i = 0; i < kCurveSize; ++i) tables.push_back(static_cast<float>(curve(i / (kCurveSize - 1.0))));
    return start;
  }
};

ColourMapping map_colours(const Colour& colour, const ColourOptions& options);

}  // namespace j2kcuda
