// The kinds of descriptor, and what those of pictures say (SMPTE ST 377-1 annex F, ST 2067-21).
#pragma once

#include "formats/j2k/colour/colour_description.h"
#include "formats/mxf/metadata.h"

namespace j2kcuda::mxf {

bool is_picture_descriptor(const LocalSet& descriptor);
bool is_sound_descriptor(const LocalSet& descriptor);

// By the item type in a track number.
constexpr bool is_picture_element(uint64_t number) { return (number >> 24 & 0xEF) == 0x05; }
constexpr bool is_sound_element(uint64_t number) { return (number >> 24 & 0xEF) == 0x06; }

Picture read_picture(const Metadata& metadata, const LocalSet& descriptor, Wrapping wrapping);

// What the descriptor says of the colours, to be weighed with what the codestream does.
ColourHint colour_hint(const Picture& picture);

// Of a frame of that size. All 0 unless the descriptor names a part of it, and can be believed.
Window shown_part(const Picture& picture, int64_t width, int64_t height);

}  // namespace j2kcuda::mxf
