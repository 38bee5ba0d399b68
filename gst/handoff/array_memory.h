// An application's array as a GstMemory, with no copy.
#pragma once

#include <dlpack/dlpack.h>

#include "common/handles.h"

namespace j2kcuda::gst {

// The memory is read-only, and keeps `owner` until it is freed. On a GPU, our elements read it in place, and
// a plain map downloads it. Throws Error.
GstMemory* lend_array(uint8_t* data, size_t bytes, DLDevice place, std::shared_ptr<void> owner);

}  // namespace j2kcuda::gst
