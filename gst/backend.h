// The engine that an element works in, and the buffer pools that suit it.
#pragma once

#include <memory>

#include "cuda_bridge.h"
#include "engine/engine.h"
#include "handles.h"

namespace j2kcuda::gst {

enum class BackendChoice { kAuto, kCuda, kCpu };

// Active until it is destroyed.
struct PoolStopper {
  void operator()(GstBufferPool* pool) const {
    gst_buffer_pool_set_active(pool, FALSE);
    gst_object_unref(pool);
  }
};
using ActivePool = std::unique_ptr<GstBufferPool, PoolStopper>;

class Backend {
 public:
  // With kAuto and no usable GPU it takes the CPU and posts a warning. With kCuda it throws.
  Backend(GstElement* element, BackendChoice choice, int device_id);

  [[nodiscard]] bool is_cuda() const { return context_ != nullptr; }
  [[nodiscard]] const char* name() const { return is_cuda() ? "cuda" : "cpu"; }
  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return engine_; }

  [[nodiscard]] const std::shared_ptr<SharedContext>& context() const { return context_; }

  // `wanted` is the property.
  [[nodiscard]] uint64_t memory_cap(uint64_t wanted) const;

  // False if it is no query for a CUDA context, or there is none.
  bool answer_query(GstElement* element, GstQuery* query) const;

  // Whether the buffer is CUDA memory of this context.
  [[nodiscard]] bool can_read_on_device(GstBuffer* buffer) const {
    return context_ && context_->can_read(buffer);
  }

  // A coded frame's bytes may be pinned in the context, which the memory therefore keeps alive too.
  [[nodiscard]] GstMemory* wrap(std::shared_ptr<uint8_t> bytes, size_t size) const;

  // Has no upper limit, so that acquiring never waits for downstream. Throws.
  [[nodiscard]] ActivePool make_pool(GstCaps* caps, const GstVideoInfo& info, bool on_device) const;

 private:
  std::shared_ptr<SharedContext> context_;  // Outlives the engine.
  std::shared_ptr<Engine> engine_;
};

}  // namespace j2kcuda::gst
