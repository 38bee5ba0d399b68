// Reads a file without its coded data, so that a reader of a few tiles can then fetch only theirs.
#pragma once

#include "io/byte_source.h"

namespace j2kcuda {

// `out` has the file's size, and gets the boxes and all headers at their places. Where the way from one
// tile-part to the next is not plain, it gets all the rest.
void read_all_but_bodies(const ByteSource& file, std::span<uint8_t> out);

}  // namespace j2kcuda
