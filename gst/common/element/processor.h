// The engine that an element works in, and the kinds of memory that suit it.
#pragma once

#include <memory>

#include "common/memory/nvmm_memory.h"
#include "engine/engine.h"

namespace j2kcuda::gst {

enum class BackendChoice { kAuto, kCuda, kCpu };

class Processor {
 public:
  // With kAuto and no usable GPU it takes the CPU and posts a warning. With kCuda it throws.
  Processor(GstElement* element, BackendChoice choice, int device_id);

  [[nodiscard]] bool is_cuda() const { return context_ != nullptr; }
  [[nodiscard]] const char* name() const { return is_cuda() ? "cuda" : "cpu"; }
  [[nodiscard]] const std::shared_ptr<Engine>& engine() const { return engine_; }

  [[nodiscard]] const std::shared_ptr<SharedContext>& context() const { return context_; }

  // `wanted` is the property.
  [[nodiscard]] uint64_t memory_cap(uint64_t wanted) const;

  // False if it is no query for a CUDA context, or there is none.
  bool answer_query(GstElement* element, GstQuery* query) const;

  // Only the CUDA backend has device memory.
  [[nodiscard]] const FrameMemory& memory(bool on_device) const {
    return on_device ? *cuda_memory_ : *system_memory_;
  }
  // Its pools need DeepStream.
  [[nodiscard]] const FrameMemory& nvmm_memory() const { return device_nvmm_ ? *device_nvmm_ : *host_nvmm_; }
  // Device memory of another context is read through a copy in system memory.
  [[nodiscard]] const FrameMemory& memory_of(GstBuffer* buffer, const GstCaps* caps) const;

  // A coded frame's bytes may be pinned in the context, which the memory therefore keeps alive too.
  [[nodiscard]] GstMemory* wrap(std::shared_ptr<uint8_t> bytes, size_t size) const;

 private:
  std::shared_ptr<SharedContext> context_;  // Outlives the engine.
  std::shared_ptr<Engine> engine_;
  std::unique_ptr<FrameMemory> system_memory_;
  std::unique_ptr<FrameMemory> cuda_memory_;
  std::unique_ptr<NvmmMemory> host_nvmm_;
  std::unique_ptr<NvmmMemory> device_nvmm_;  // Only in a primary context.
};

}  // namespace j2kcuda::gst
