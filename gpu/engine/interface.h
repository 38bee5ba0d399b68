// What the installed decoder and encoder share.
#pragma once

#include <j2kcuda/options.h>

#include "engine/engine.h"
#include "image/rendering.h"
#include "runtime/error.h"

namespace j2kcuda {

inline std::shared_ptr<Engine> engine_for(const Options& options) {
  if (options.backend == Backend::kCpu) return Engine::shared(nullptr);
  return Engine::shared(options.context != nullptr ? options.context : primary_context(options.device_id));
}

inline void check_stream(CudaStream stream) {
  constexpr uintptr_t kPerThreadStream = 2;
  if (reinterpret_cast<uintptr_t>(stream) == kPerThreadStream) {
    fail(StatusCode::kBadArgument, "cudaStreamPerThread cannot be used, since other threads queue the work");
  }
}

// Throws unless the plane lies within the caller's `size` bytes at `memory`, aligned to its samples.
inline void check_plane(size_t index, const void* memory, size_t size, size_t offset, size_t pitch,
                        PlaneShape shape, int sample_bytes) {
  if (memory == nullptr) fail(StatusCode::kBadArgument, "the picture has no memory");
  if (pitch < shape.row_bytes)
    fail(StatusCode::kBadArgument, "plane ", index, " has a pitch of ", pitch, " but rows of ",
         shape.row_bytes, " bytes");
  if (shape.rows == 0) return;
  if (offset > size || shape.row_bytes > size - offset ||
      shape.rows - 1 > (size - offset - shape.row_bytes) / pitch) {
    fail(StatusCode::kBadArgument, "plane ", index, " reaches past the memory's ", size, " bytes");
  }
  if (((reinterpret_cast<uintptr_t>(memory) + offset) | pitch) % sample_bytes != 0) {
    fail(StatusCode::kBadArgument, "plane ", index, " is not aligned to its ", 8 * sample_bytes,
         "-bit samples");
  }
}

}  // namespace j2kcuda
