// GStreamer's CUDA library, and all that depends on its version.
#pragma once

#include "handles.h"
#include "runtime/device.h"

namespace j2kcuda::gst {

constexpr const char* kCudaMemoryFeature = "memory:CUDAMemory";
constexpr auto kMapCuda = static_cast<GstMapFlags>(GST_MAP_FLAG_LAST << 1);

// Whether CUDAMemory can hold the format. GStreamer 1.22 aborts when asked for one that it cannot.
bool cuda_memory_holds(GstVideoFormat format);

// Whether such a frame survives a download. With an odd height, planar 4:2:0 has its Cr plane start
// in the middle of a row, where the allocator's copies miss it.
bool cuda_memory_copies(GstVideoFormat format, int64_t height);

// A reference to a GstCudaContext.
class SharedContext {
 public:
  // Takes the context that the application or a neighbour offers on that device (-1: on any). With
  // none on offer it publishes the process's wrapper of the primary context. Throws kNoGpu.
  SharedContext(GstElement* element, int device_id);

  [[nodiscard]] CudaContext handle() const;
  bool answer_query(GstElement* element, GstQuery* query) const;
  [[nodiscard]] Object<GstBufferPool> make_pool() const;

 private:
  Object<GstObject> context_;
};

}  // namespace j2kcuda::gst
