#include "stages/image/colour/icc.h"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "runtime/error.h"

namespace j2kcuda {
namespace {

using IccProfile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Transform = std::unique_ptr<void, decltype(&cmsDeleteTransform)>;

bool add_curve(const IccProfile& profile, cmsTagSignature tag, LightSource& light) {
  const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(profile.get(), tag));
  if (curve == nullptr) return false;
  light.add_curve(
      [&](double value) { return double{cmsEvalToneCurveFloat(curve, static_cast<float>(value))}; });
  return true;
}

bool map_matrix_profile(const IccProfile& profile, LightSource& light) {
  constexpr cmsTagSignature kCurves[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  constexpr cmsTagSignature kColorants[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                            cmsSigBlueColorantTag};
  Matrix3 to_xyz{};
  for (int c = 0; c < 3; ++c) {
    const auto* colorant = static_cast<const cmsCIEXYZ*>(cmsReadTag(profile.get(), kColorants[c]));
    if (colorant == nullptr || !add_curve(profile, kCurves[c], light)) return false;
    to_xyz[0][c] = colorant->X;
    to_xyz[1][c] = colorant->Y;
    to_xyz[2][c] = colorant->Z;
  }
  // The three must add up to about white. Files with nonsense here exist, and look right without it.
  const Vector3 white = to_xyz * Vector3{1, 1, 1};
  for (int i = 0; i < 3; ++i) {
    if (white[i] < kD50[i] / 2 || white[i] > kD50[i] * 2) return false;
  }
  light.to_xyz = adapt_to_d65(kD50) * to_xyz;
  // Most profiles have the same curve three times.
  const auto same = [](const Chord& a, const Chord& b) {
    return a.slope == b.slope && a.intercept == b.intercept;
  };
  if (std::equal(light.curves.begin() + kCurveChords, light.curves.end(), light.curves.begin(), same))
    light.curves.resize(kCurveChords);
  return true;
}

bool map_table_profile(const IccProfile& profile, ColourModel model, Lattice& lattice) {
  const IccProfile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const bool is_grey = model == ColourModel::kGrey;
  const int inputs = is_grey ? 1 : model == ColourModel::kCmyk ? 4 : 3;
  const cmsUInt32Number format = is_grey ? TYPE_GRAY_16 : inputs == 4 ? TYPE_CMYK_16 : TYPE_RGB_16;
  const Transform transform(cmsCreateTransform(profile.get(), format, srgb.get(), TYPE_RGB_16,
                                               INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE),
                            cmsDeleteTransform);
  if (!transform) return false;

  const uint32_t points = lattice.points = is_grey ? 4096 : inputs == 4 ? 17 : 33;
  const auto count = static_cast<uint32_t>(std::lround(std::pow(points, inputs)));
  std::vector<uint16_t> from(size_t{count} * inputs);
  for (size_t point = 0; point < count; ++point) {
    size_t rest = point;
    for (int axis = inputs - 1; axis >= 0; --axis, rest /= points) {
      from[point * inputs + axis] =
          static_cast<uint16_t>((rest % points * 65535 + points / 2) / (points - 1));
    }
  }
  std::vector<uint16_t> to(size_t{count} * 3);
  cmsDoTransform(transform.get(), from.data(), to.data(), count);
  for (const uint16_t value : to) lattice.colours.push_back(static_cast<float>(value) / 65535);
  return true;
}

// The many sRGB profiles differ a little. Applying one would only disturb lossless samples.
bool is_srgb(const LightSource& light) {
  constexpr double kMatrixTolerance = 0.003;
  constexpr double kCurveTolerance = 0.5 / 255;
  const Matrix3 to_srgb = inverse(bt709_to_xyz()) * light.to_xyz;
  for (int i = 0; i < 9; ++i) {
    if (std::abs(to_srgb[i / 3][i % 3] - kIdentity[i / 3][i % 3]) > kMatrixTolerance) return false;
  }
  for (size_t i = 0; i < light.curves.size(); ++i) {
    const float value = static_cast<float>(i % kCurveChords) / (kCurveChords - 1);
    if (std::abs(encode_srgb(clamp_to_unit(light.curves[i].at(value))) - value) > kCurveTolerance)
      return false;
  }
  return true;
}

}  // namespace

bool read_icc_profile(const Colour& colour, IccMapping& mapping) {
  const IccProfile profile(cmsOpenProfileFromMem(colour.icc_profile.data(),
                                                 static_cast<cmsUInt32Number>(colour.icc_profile.size())),
                           cmsCloseProfile);
  if (!profile) return false;
  if (cmsIsTag(profile.get(), cmsSigAToB0Tag) != 0 || cmsGetPCS(profile.get()) != cmsSigXYZData ||
      colour.model == ColourModel::kCmyk) {
    return map_table_profile(profile, colour.model, mapping.lattice);
  }
  LightSource light{{}, bt709_to_xyz()};
  const bool usable = colour.model == ColourModel::kGrey ? add_curve(profile, cmsSigGrayTRCTag, light)
                                                         : map_matrix_profile(profile, light);
  if (usable && !is_srgb(light)) mapping.light = std::move(light);
  return usable;
}

ProfileKind judge_icc_profile(Bytes profile, bool is_grey) {
  const IccProfile opened(cmsOpenProfileFromMem(profile.data(), static_cast<cmsUInt32Number>(profile.size())),
                          cmsCloseProfile);
  const Colour colour{.model = is_grey ? ColourModel::kGrey : ColourModel::kRgb,
                      .icc_profile = {profile.begin(), profile.end()}};
  IccMapping mapping;
  if (!opened || cmsGetColorSpace(opened.get()) != (is_grey ? cmsSigGrayData : cmsSigRgbData) ||
      !read_icc_profile(colour, mapping))
    return ProfileKind::kUnfit;
  return mapping.light || mapping.lattice.points > 0 ? ProfileKind::kOther : ProfileKind::kSrgb;
}

void convert_to_srgb(Bytes profile, std::span<const std::span<uint8_t>> planes) {
  constexpr size_t kChunk = 4096;
  const IccProfile source(cmsOpenProfileFromMem(profile.data(), static_cast<cmsUInt32Number>(profile.size())),
                          cmsCloseProfile);
  const IccProfile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const Transform transform(cmsCreateTransform(source.get(), planes.size() == 1 ? TYPE_GRAY_8 : TYPE_RGB_8,
                                               srgb.get(), TYPE_RGB_8, INTENT_PERCEPTUAL, 0),
                            cmsDeleteTransform);
  if (!transform) fail(StatusCode::kUnsupported, "its ICC profile cannot be applied");
  std::array<uint8_t, 3 * kChunk> from{};
  std::array<uint8_t, 3 * kChunk> to{};
  for (size_t start = 0; start < planes[0].size(); start += kChunk) {
    const size_t count = std::min(kChunk, planes[0].size() - start);
    for (size_t i = 0; i < count * planes.size(); ++i)
      from[i] = planes[i % planes.size()][start + i / planes.size()];
    cmsDoTransform(transform.get(), from.data(), to.data(), static_cast<cmsUInt32Number>(count));
    for (size_t i = 0; i < count * planes.size(); ++i)
      planes[i % planes.size()][start + i / planes.size()] = to[i / planes.size() * 3 + i % planes.size()];
  }
}

}  // namespace j2kcuda
