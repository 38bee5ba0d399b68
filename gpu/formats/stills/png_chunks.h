// What a PNG file's chunks say besides its pixels.
#pragma once

#include <png.h>

#include "formats/stills/reader.h"

namespace j2kcuda {

constexpr const char* kPngXmpKey = "XML:com.adobe.xmp";
constexpr const char* kPngIptcKey = "Raw profile type iptc";

// Before reading: has libpng keep the chunks that read_png_chunks needs.
void keep_png_chunks(png_structp png);

// Sets the file's signal and metadata, and its loss if it is animated.
void read_png_chunks(png_structp png, png_infop info, RawFile& file);

}  // namespace j2kcuda
