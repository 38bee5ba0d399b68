// GStreamer's CUDA library, and all that depends on its version.
#pragma once

#include <mutex>

#include "common/handles.h"
#include "runtime/device.h"

namespace j2kcuda::gst {

constexpr const char* kCudaMemoryFeature = "memory:CUDAMemory";
constexpr int kMapCuda = GST_MAP_FLAG_LAST << 1;

// Whether CUDAMemory can hold the format. GStreamer 1.22 aborts when asked for one that it cannot.
bool cuda_memory_holds(GstVideoFormat format);

// Whether such a frame survives a download. With an odd height, planar 4:2:0 has its Cr plane start
// in the middle of a row, where the allocator's copies miss it.
bool cuda_memory_copies(GstVideoFormat format, int64_t height);

// The memory of an array that an application has lent to a pipeline has its CudaContext under this key. It
// is mapped as CUDA memory is.
inline GQuark array_context_key() { return g_quark_from_string("j2kcuda-array-context"); }

// For a buffer that can be read in place. It must follow the map, which may itself start an upload.
void wait_until_written(GstBuffer* buffer);

// The device that holds the buffer, if it is CUDA memory.
std::optional<int> cuda_device_of(GstBuffer* buffer);

// From GStreamer 1.24 a consumer may let go of a buffer while its kernel, on the stream of the pool
// that it proposed, has yet to read it. So that stream must be waited for before a buffer is reused.
// A tee passes on no pools. If a CUDA element that is not ours lies behind one, the default stream stands in,
// since it waits for all of GStreamer's.
class DownstreamReaders {
 public:
  void learn(GstPad* source, GstQuery* allocation_query);
  // For when the links have changed, but not the caps.
  void learn_again(GstPad* source);
  void wait(Device& device);

 private:
  std::mutex mutex_;
  std::optional<std::shared_ptr<CUstream_st>> stream_;  // Null for the default stream.
};

// A reference to a GstCudaContext.
class SharedContext {
 public:
  // Takes the context that the application or a neighbour offers on that device (-1: on any). With
  // none on offer it publishes the process's wrapper of the primary context. Throws kNoGpu.
  SharedContext(GstElement* element, int device_id);

  [[nodiscard]] CudaContext handle() const;
  [[nodiscard]] int device_id() const;
  bool answer_query(GstElement* element, GstQuery* query) const;
  bool can_read(GstBuffer* buffer) const;
  [[nodiscard]] Object<GstBufferPool> make_pool() const;

 private:
  Object<GstObject> context_;
};

}  // namespace j2kcuda::gst
