// Picture and sound descriptors (SMPTE ST 377-1 annex F, ST 382, ST 2067-21).
#pragma once

#include "formats/mxf/metadata.h"

namespace j2kcuda::mxf {

bool is_picture_descriptor(const LocalSet& descriptor);
bool is_sound_descriptor(const LocalSet& descriptor);

// By the item type in a track number.
constexpr bool is_picture_element(uint64_t number) { return (number >> 24 & 0xEF) == 0x05; }
constexpr bool is_sound_element(uint64_t number) { return (number >> 24 & 0xEF) == 0x06; }

Picture read_picture(const Metadata& metadata, const LocalSet& descriptor, Wrapping wrapping);

// Throws unless it is frame-wrapped PCM.
Sound read_sound(const LocalSet& descriptor, const Label& container);

}  // namespace j2kcuda::mxf
