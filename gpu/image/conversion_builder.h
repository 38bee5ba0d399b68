// Fills in a Conversion for a picture and a pixel format.
#pragma once

#include "image/rendering.h"

namespace j2kcuda {

// Also sends the components that it reads to intermediate planes.
void add_conversion(const Canvas& canvas, const Colour& colour, const ColourMapping& mapping,
                    const PixelGrid& grid, const PixelFormat& format, Rendering& rendering);

}  // namespace j2kcuda
