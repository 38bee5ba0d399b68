// What a PNG file's chunks say besides its pixels.
#pragma once

#include <png.h>

#include "formats/stills/reader.h"

namespace j2kcuda {

constexpr const char* kPngXmpKey = "XML:com.adobe.xmp";

// Sets the file's signal and metadata, and its loss if it is animated. libpng must have kept acTL and cICP as
// unknown.
void read_png_chunks(png_structp png, png_infop info, RawFile& file);

}  // namespace j2kcuda
