// What a caller knows of a picture's colours that the picture does not say, or says wrongly.
#pragma once

#include <string>

namespace j2kcuda {

// The white that cinema X'Y'Z' was graded to. It becomes the white of the screen.
enum class CinemaWhite {
  kD65,
  kDci,  // x = 0.314, y = 0.351.
  kD60,  // That of ACES.
};

struct ColourSettings {
  // What the samples are, whatever the picture says: "xyz", or a colorimetry as GStreamer writes it, such as
  // "bt709" or "1:1:14:11". Empty to believe the picture.
  std::string colorimetry;
  CinemaWhite xyz_white = CinemaWhite::kD65;
  // The brightest that a PQ picture gets, in cd/m2, as its container says. 0 if it is not known.
  double peak_luminance = 0;

  bool operator==(const ColourSettings&) const = default;
};

}  // namespace j2kcuda
