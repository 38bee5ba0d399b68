// System memory that a GPU can copy at the bus's full speed.
#pragma once

#include <memory>

#include "common/handles.h"
#include "runtime/device.h"

namespace j2kcuda::gst {

// For a pool of output buffers. The memory is pinned if there is a device. It starts zeroed, so that row
// padding never holds stale data. Each block keeps `context` alive.
Object<GstAllocator> make_host_allocator(std::shared_ptr<Device> device, std::shared_ptr<void> context);

// Returns null if memory is exhausted. Throws if such an allocator failed for another reason.
GstBuffer* acquire_from(GstBufferPool* pool);

// For upstream's coded frames, whose sizes vary. It recycles pinned memory, and gives ordinary memory for
// small buffers or when it holds a gibibyte.
Object<GstAllocator> make_input_allocator(std::shared_ptr<Device> device, std::shared_ptr<void> context);

// Whether all of the buffer is one such pinned block.
bool is_pinned_input(GstBuffer* buffer);

}  // namespace j2kcuda::gst
