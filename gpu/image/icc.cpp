#include "image/icc.h"

#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "image/convert_cell.h"

namespace j2kcuda {
namespace {

using IccProfile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;
using Transform = std::unique_ptr<void, decltype(&cmsDeleteTransform)>;

bool add_curve(const IccProfile& profile, cmsTagSignature tag, ColourMapping& mapping, uint32_t& start) {
  const auto* curve = static_cast<const cmsToneCurve*>(cmsReadTag(profile.get(), tag));
  if (curve == nullptr) return false;
  start = mapping.add_curve(
      [&](double value) { return cmsEvalToneCurveFloat(curve, static_cast<float>(value)); });
  return true;
}

bool map_matrix_profile(const IccProfile& profile, ColourMapping& mapping) {
  constexpr cmsTagSignature kCurves[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  constexpr cmsTagSignature kColorants[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                            cmsSigBlueColorantTag};
  Matrix3 to_xyz{};
  for (int c = 0; c < 3; ++c) {
    const auto* colorant = static_cast<const cmsCIEXYZ*>(cmsReadTag(profile.get(), kColorants[c]));
    if (colorant == nullptr || !add_curve(profile, kCurves[c], mapping, mapping.curves[c])) return false;
    to_xyz[0][c] = colorant->X;
    to_xyz[1][c] = colorant->Y;
    to_xyz[2][c] = colorant->Z;
  }
  // The three must add up to about white. Files with nonsense here exist, and look right without it.
  const Vector3 white = to_xyz * Vector3{1, 1, 1};
  for (int i = 0; i < 3; ++i) {
    if (white[i] < kD50[i] / 2 || white[i] > kD50[i] * 2) return false;
  }
  mapping.primaries = d50_to_srgb() * to_xyz;
  return true;
}

bool map_table_profile(const IccProfile& profile, ColourModel model, ColourMapping& mapping) {
  const IccProfile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const bool is_grey = model == ColourModel::kGrey;
  const int inputs = is_grey ? 1 : model == ColourModel::kCmyk ? 4 : 3;
  const cmsUInt32Number format = is_grey ? TYPE_GRAY_16 : inputs == 4 ? TYPE_CMYK_16 : TYPE_RGB_16;
  const Transform transform(cmsCreateTransform(profile.get(), format, srgb.get(), TYPE_RGB_16,
                                               INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE),
                            cmsDeleteTransform);
  if (!transform) return false;

  const uint32_t points = mapping.lattice_points = is_grey ? kCurveSize : inputs == 4 ? 17 : 33;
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
  mapping.kind = MappingKind::kTable;
  for (const uint16_t value : to) mapping.tables.push_back(static_cast<float>(value) / 65535);
  return true;
}

// The many sRGB profiles differ a little. Applying one would only disturb lossless samples.
bool is_srgb(const ColourMapping& mapping) {
  constexpr double kMatrixTolerance = 0.003;
  constexpr double kCurveTolerance = 0.5 / 255;
  if (mapping.kind != MappingKind::kCurves) return false;
  for (int i = 0; i < 9; ++i) {
    if (std::abs(mapping.primaries[i / 3][i % 3] - kIdentity[i / 3][i % 3]) > kMatrixTolerance) return false;
  }
  for (size_t i = 0; i < mapping.tables.size(); ++i) {
    const double value = static_cast<double>(i % kCurveSize) / (kCurveSize - 1);
    if (std::abs(encode_light(mapping.tables[i], false) - value) > kCurveTolerance) return false;
  }
  return true;
}

}  // namespace

bool map_icc_profile(const Colour& colour, ColourMapping& mapping) {
  const IccProfile profile(cmsOpenProfileFromMem(colour.icc_profile.data(),
                                                 static_cast<cmsUInt32Number>(colour.icc_profile.size())),
                           cmsCloseProfile);
  if (!profile) return false;
  ColourMapping mapped = mapping;
  bool usable = false;
  if (cmsIsTag(profile.get(), cmsSigAToB0Tag) != 0 || cmsGetPCS(profile.get()) != cmsSigXYZData ||
      colour.model == ColourModel::kCmyk) {
    usable = map_table_profile(profile, colour.model, mapped);
  } else if (colour.model == ColourModel::kGrey) {
    usable = add_curve(profile, cmsSigGrayTRCTag, mapped, mapped.curves[0]);
  } else {
    usable = map_matrix_profile(profile, mapped);
  }
  if (usable && !is_srgb(mapped)) mapping = std::move(mapped);
  return usable;
}

}  // namespace j2kcuda
