// Uncompressed pictures as the bytes of files.
#pragma once

#include <j2kcuda/decoder.h>
#include <j2kcuda/metadata.h>

namespace j2kcuda {

// One component, in the format of the conformance suite (T.803 B.2.6).
std::vector<uint8_t> make_pgx(const ComponentInfo& component, std::span<const int32_t> samples);

// Interleaved grey or sRGB, with alpha if `channels` is 2 or 4; 16-bit samples are little-endian. Throws
// Error.
std::vector<uint8_t> make_png(uint32_t width, uint32_t height, int channels, int depth,
                              std::span<const uint8_t> samples, const Metadata& metadata);

}  // namespace j2kcuda
