// Does a batch's small uploads, or its small downloads, with one kernel. The copy engine takes several
// microseconds to start on each copy, which is as long as a small frame takes to cross the bus.
#pragma once

#include <span>

#include "runtime/device.h"
#include "runtime/workspace.h"

namespace j2kcuda {

constexpr size_t kLargestKernelUpload = size_t{1} << 20;

// Each source is pinned and aligned, and can be read to the next multiple of 16 bytes.
struct Uploads {
  const uint8_t* sources[Batch::kMaxFrames];
  uint32_t bytes[Batch::kMaxFrames];
};

void launch_uploads(const Batch& batch, const Uploads& uploads, CudaStream stream);
void launch_downloads(std::span<const Download> downloads, CudaStream stream);

}  // namespace j2kcuda
