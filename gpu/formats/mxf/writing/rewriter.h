// Copies a track file item by item with other codestreams, so that all else in it is kept: descriptors,
// timecode, data tracks and generic streams. Only the coding, the ids and the offsets change.
#pragma once

#include <functional>

#include "formats/mxf/writing/picture_sets.h"
#include "io/output_file.h"

namespace j2kcuda::mxf {

// `next_picture` is called for each picture element in turn, and returns what replaces its value. That must
// stay valid until the next call. Throws.
void rewrite_track(const ByteSource& source, ByteSink& sink, const Coding& coding, const Label& old_id,
                   const Label& new_id, const std::function<Bytes(const Klv&)>& next_picture);

}  // namespace j2kcuda::mxf
