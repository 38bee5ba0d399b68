// The properties with which a user corrects a picture's colours.
#pragma once

#include <j2kcuda/colour_settings.h>

#include "common/element/properties.h"

namespace j2kcuda::gst {

// In the order of CinemaWhite.
inline constexpr GEnumValue kCinemaWhites[] = {
    {static_cast<int>(CinemaWhite::kD65), "D65, the white of video", "d65"},
    {static_cast<int>(CinemaWhite::kDci), "The greener white of DCI projectors", "dci"},
    {static_cast<int>(CinemaWhite::kD60), "The white of ACES", "d60"},
    {},
};

// `field` gives the settings' ColourSettings.
template <class Settings, class Field>
void add_colour_properties(PropertyTable<Settings>& table, Field field) {
  table.add(
      {"colorimetry", "Colorimetry",
       "What the samples are, whatever the stream says: a GStreamer colorimetry, or xyz (empty: as it says)",
       Mutable::kWhilePlaying},
      [field](Settings& settings) -> auto& { return field(settings).colorimetry; });
  table.add_enum(
      {"xyz-white", "X'Y'Z' white", "The white that cinema X'Y'Z' was graded to, which is shown as neutral",
       Mutable::kWhilePlaying},
      [field](Settings& settings) -> auto& { return field(settings).xyz_white; }, "GstJ2kCudaXyzWhite",
      kCinemaWhites);
}

}  // namespace j2kcuda::gst
