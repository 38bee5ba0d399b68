// Sound descriptors (SMPTE ST 382), and what their channels are for (ST 377-4, ST 429-2, ST 2067-8).
#pragma once

#include "formats/mxf/metadata.h"

namespace j2kcuda::mxf {

// The property of a label that gives its channel, counted from 1.
constexpr uint64_t kLabelledChannel = 0x0103040A00000000;

// Throws unless it is PCM.
Sound read_sound(const Metadata& metadata, const LocalSet& descriptor, const Label& container);

// Gives a DCP's sound the usual cinema order, unless it has labels.
void assume_cinema_order(Sound& sound);

// L, R, C, LFE and so on; "-" if it is not known.
const char* speaker_symbol(Speaker speaker);

}  // namespace j2kcuda::mxf
