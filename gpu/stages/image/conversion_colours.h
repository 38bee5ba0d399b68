// Fills in the colour steps of a Conversion.
#pragma once

#include "stages/image/colour/colour_mapping.h"
#include "stages/image/conversion.h"
#include "stages/image/pixel_format.h"

namespace j2kcuda {

// `gains` say how many times its code value each colour's samples are. The conversion's `premultiplied` must
// be set, and the places of its tables are left to the caller.
void set_colour_steps(const ColourMapping& mapping, const std::array<double, kMaxColours>& gains,
                      const PixelFormat& format, Conversion& conversion);

}  // namespace j2kcuda
