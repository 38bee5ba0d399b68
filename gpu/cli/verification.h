// Decodes a result and its source, and compares them.
#pragma once

#include <j2kcuda/decoder.h>

#include "runtime/picture.h"

namespace j2kcuda::cli {

// The PSNR in dB, over all samples; infinite if they are the same. JPEG is decoded by libjpeg alone, and
// a JPEG result is compared in sRGB, at the source's resolution after `reduce`. Throws if the result
// cannot be decoded or has another shape.
double compare_with_source(Decoder& decoder, Bytes result, Bytes source, uint32_t reduce,
                           const ColourSettings& colour, uint64_t max_pixels);

}  // namespace j2kcuda::cli
