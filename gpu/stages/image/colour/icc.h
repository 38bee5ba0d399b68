// Turns an ICC profile into curves and a matrix, or a lattice, with Little CMS.
#pragma once

#include "stages/image/colour/colour_mapping.h"

namespace j2kcuda {

// One of the two, or neither for a profile that is sRGB already.
struct IccMapping {
  std::optional<LightSource> light;
  Lattice lattice;
};

// Returns false, with the mapping unchanged, if the picture's profile cannot be used.
bool read_icc_profile(const Colour& colour, IccMapping& mapping);

}  // namespace j2kcuda
