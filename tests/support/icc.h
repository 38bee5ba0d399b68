// ICC profiles for colour boxes.
#pragma once

#include <lcms2.h>

#include <memory>

#include "support/codestreams.h"

namespace j2kcuda::test {

using IccProfile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;

inline IccProfile wide_gamut_profile() {
  const cmsCIExyY white{0.3127, 0.3290, 1};
  const cmsCIExyYTRIPLE primaries{{0.64, 0.33, 1}, {0.21, 0.71, 1}, {0.15, 0.06, 1}};
  const std::unique_ptr<cmsToneCurve, decltype(&cmsFreeToneCurve)> curve(cmsBuildGamma(nullptr, 1.8),
                                                                         cmsFreeToneCurve);
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return {cmsCreateRGBProfile(&white, &primaries, curves.data()), cmsCloseProfile};
}

inline Blob profile_bytes(const IccProfile& profile) {
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile.get(), nullptr, &size);
  Blob bytes(size);
  cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
  return bytes;
}

inline Blob profile_box(const IccProfile& profile) {
  return box("colr", join({{2, 0, 0}, profile_bytes(profile)}));
}

}  // namespace j2kcuda::test
