// From one R'G'B' signal through linear light to another, for the host and the device alike.
#pragma once

#include "runtime/portable.h"

namespace j2kcuda {

// The constants of ITU-R BT.2100.
namespace pq {
constexpr double kM1 = 2610 / 16384.0;
constexpr double kM2 = 2523 / 32.0;
constexpr double kC1 = 3424 / 4096.0;
constexpr double kC2 = 2413 / 128.0;
constexpr double kC3 = 2392 / 128.0;
}  // namespace pq
namespace hlg {
constexpr double kA = 0.17883277;
constexpr double kB = 0.28466892;
constexpr double kC = 0.55991073;
}  // namespace hlg

// A straight piece of a curve.
struct alignas(8) Chord {
  float slope;
  float intercept;

  template <class Curve>
  static Chord of(Curve curve, double from, double to) {
    const double rise = (curve(to) - curve(from)) / (to - from);
    return {static_cast<float>(rise), static_cast<float>(curve(from) - rise * from)};
  }
  [[nodiscard]] J2K_PORTABLE float at(float x) const { return fmaf(slope, x, intercept); }
};

// Chord i of a curve to light serves the signals nearest to i / (kCurveChords - 1). With fewer, colours at
// the edge of the target's gamut are off by more than a code value, since a plain power is so steep at 0.
constexpr int kCurveChords = 2048;

// The tone curve's gains are indexed by the top bits of a float, which gives 64 chords to an octave.
constexpr int kGainShift = 17;
constexpr uint32_t kLeastGainBits = 0x3D000000;  // 2^-5.
constexpr int kGainChords = 13 * 64;

enum class Encoding : int32_t { kPower, kSrgb, kPq, kHlg };

struct alignas(16) LightMap {
  float primaries[3][3];  // The result is 1 at the target's full scale.
  float exponent;         // For kPower.
  Encoding encoding;
  bool is_scene_light;  // The curves give HLG's, which the screen's gamma has yet to act on.
  bool is_tone_mapped;
  float source_luminance[3];  // The weights of R, G and B, for HLG.
  float target_luminance[3];
};

struct LightTables {
  const Chord* curves[3];
  const Chord* gains;
};

J2K_PORTABLE float power(float base, float exponent) {
#ifdef __CUDA_ARCH__
  float result = exponent * binary_logarithm(base);
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(result));
  return result;
#else
  return std::pow(base, exponent);
#endif
}

J2K_PORTABLE float encode_srgb(float light) {
  // Working out both takes fewer instructions on the device than skipping one.
  const float curved = fmaf(1.055F, power(light, 1 / 2.4F), -0.055F);
  return light <= 0.0031308F ? 12.92F * light : curved;
}

J2K_PORTABLE float encode_pq(float light) {
  const float raised = power(light, float{pq::kM1});
  return power(fmaf(float{pq::kC2}, raised, float{pq::kC1}) / fmaf(float{pq::kC3}, raised, 1),
               float{pq::kM2});
}

J2K_PORTABLE float encode_hlg(float scene) {
  constexpr double kLn2 = 0.693147180559945;
  if (scene <= 1 / 12.0F) return power(3 * scene, 0.5F);
  return fmaf(float{hlg::kA * kLn2}, binary_logarithm(12 * scene - float{hlg::kB}), float{hlg::kC});
}

J2K_PORTABLE float weighted_sum(const float* weights, const float* values) {
  return fmaf(weights[2], values[2], fmaf(weights[1], values[1], weights[0] * values[0]));
}

// Each function here takes a run of pixels, so that a choice is made once for all of them.
template <int kPixels>
using Colours = float[kPixels][4];

template <int kPixels, class Change>
J2K_PORTABLE void change_colours(Colours<kPixels>& pixels, Change change) {
  J2K_UNROLL
  for (int i = 0; i < 3 * kPixels; ++i) pixels[i / 3][i % 3] = change(pixels[i / 3][i % 3]);
}

// Multiplies each pixel's colours by what `gain_of` makes of them, which keeps their hue.
template <int kPixels, class GainOf>
J2K_PORTABLE void apply_gain(Colours<kPixels>& pixels, bool clips, GainOf gain_of) {
  J2K_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    const float gain = gain_of(pixels[i]);
    J2K_UNROLL
    for (int c = 0; c < 3; ++c)
      pixels[i][c] = clips ? clamp_to_unit(pixels[i][c] * gain) : pixels[i][c] * gain;
  }
}

template <int kPixels>
J2K_PORTABLE void change_primaries(const LightMap& map, bool clips, Colours<kPixels>& pixels) {
  J2K_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    const float light[3] = {pixels[i][0], pixels[i][1], pixels[i][2]};
    J2K_UNROLL
    for (int c = 0; c < 3; ++c) {
      const float sum = weighted_sum(map.primaries[c], light);
      pixels[i][c] = clips ? clamp_to_unit(sum) : sum;
    }
  }
}

template <int kPixels>
J2K_PORTABLE void encode_light(const LightMap& map, Colours<kPixels>& pixels) {
  if (map.encoding == Encoding::kPower) {
    change_colours(pixels, [exponent = map.exponent](float light) { return power(light, exponent); });
  } else if (map.encoding == Encoding::kSrgb) {
    change_colours(pixels, [](float light) { return encode_srgb(light); });
  } else if (map.encoding == Encoding::kPq) {
    change_colours(pixels, [](float light) { return encode_pq(light); });
  } else {
    apply_gain(pixels, true, [&](const float* light) {
      return power(fmaxf(weighted_sum(map.target_luminance, light), 1e-20F), 1 / 1.2F - 1);
    });
    change_colours(pixels, [](float scene) { return encode_hlg(scene); });
  }
}

J2K_PORTABLE float light_on_curve(const Chord* curve, float signal) {
  return Chord(curve[nearest_multiple(signal, kCurveChords - 1)]).at(signal);
}

// The signals must be from 0 to 1.
template <int kPixels>
J2K_PORTABLE void map_light(const LightMap& map, const LightTables& tables, Colours<kPixels>& pixels) {
  J2K_UNROLL
  for (int i = 0; i < 3 * kPixels; ++i) {
    float& value = pixels[i / 3][i % 3];
    value = light_on_curve(tables.curves[i % 3], value);
  }
  if (map.is_scene_light) {
    apply_gain(pixels, false, [&](const float* scene) {
      return power(fmaxf(weighted_sum(map.source_luminance, scene), 0.0F), 1.2F - 1);
    });
  }
  if (map.is_tone_mapped) {
    change_primaries(map, false, pixels);
    apply_gain(pixels, true, [&](const float* light) {
      constexpr auto kLeast = static_cast<int32_t>(kLeastGainBits);
      const auto bits = static_cast<int32_t>(bits_of(fmaxf(fmaxf(light[0], light[1]), light[2])));
      const int32_t held = clamp_to(bits, kLeast, kLeast + (kGainChords << kGainShift) - 1);
      return Chord(tables.gains[(held >> kGainShift) - (kLeast >> kGainShift)]).at(float_of(held));
    });
  } else {
    change_primaries(map, true, pixels);
  }
  encode_light(map, pixels);
}

}  // namespace j2kcuda
