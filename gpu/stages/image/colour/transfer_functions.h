// The curves between signals and light, in double precision. Transfers are named by their H.273 codes.
#pragma once

#include <optional>

namespace j2kcuda {

// Where SDR's white lies in HDR (ITU-R BT.2408), and the peaks of PQ and of HLG's reference screen, in cd/m2.
constexpr double kSdrWhite = 203;
constexpr double kPqPeak = 10000;
constexpr double kHlgPeak = 1000;
// That screen raises a scene's luminance to this power.
constexpr double kHlgSystemGamma = 1.2;
// Cinema's full scale is 52.37 cd/m2, where its white is 48.
constexpr double kCinemaHeadroom = 52.37 / 48;

// Of a transfer that is a plain power. Video is graded on a BT.1886 screen, whatever the camera's curve.
std::optional<double> display_gamma(int transfer);

bool is_known_transfer(int transfer);

// From a signal to light, both from 0 to 1. For HLG that is the scene's light. Unspecified means sRGB.
double to_light(int transfer, double signal);

// The EETF of ITU-R BT.2390, with black at 0. All are in cd/m2.
double tone_map(double light, double source_peak, double target_peak);

}  // namespace j2kcuda
