// Turns an ICC profile into curves and a matrix, or a lattice, with Little CMS.
#pragma once

#include "image/colour_mapping.h"

namespace j2kcuda {

// Sets the mapping from the picture's profile to sRGB, unless the profile is sRGB already. Returns
// false, with the mapping unchanged, if the profile cannot be used.
bool map_icc_profile(const Colour& colour, ColourMapping& mapping);

}  // namespace j2kcuda
