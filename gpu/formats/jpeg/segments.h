// What a JPEG's comments and application segments say.
#pragma once

#include "formats/jpeg/jpeg.h"
#include "formats/jpeg/library.h"

namespace j2kcuda {

// Sets all of the header that they hold, but for the ICC profile.
void read_segments(jpeg_saved_marker_ptr first, JpegHeader& header);

}  // namespace j2kcuda
