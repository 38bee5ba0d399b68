// System memory that a GPU can copy into at the bus's full speed.
#pragma once

#include <memory>

#include "handles.h"
#include "runtime/device.h"

namespace j2kcuda::gst {

// The memory is pinned if there is a device. It starts zeroed, so that row padding never holds
// stale data. Each block keeps `context` alive.
Object<GstAllocator> make_host_allocator(std::shared_ptr<Device> device, std::shared_ptr<void> context);

}  // namespace j2kcuda::gst
