// Frames in DeepStream's surfaces.
#pragma once

#include "common/memory/deepstream.h"
#include "common/memory/frame_memory.h"

namespace j2kcuda::gst {

class NvmmMemory final : public FrameMemory {
 public:
  // DeepStream's device memory lies in the GPU's primary context, and `primary` is the engine's device if it
  // works there. Without one, the pools have pinned surfaces, and device surfaces are downloaded to be read.
  NvmmMemory(int gpu_id, std::shared_ptr<Device> primary) : gpu_id_(gpu_id), primary_(std::move(primary)) {}

  // Whether the buffer is a surface that the GPU reads where it lies.
  [[nodiscard]] bool is_on_its_gpu(GstBuffer* buffer) const;

  [[nodiscard]] bool is_on_device() const override { return primary_ != nullptr; }
  [[nodiscard]] Object<GstBufferPool> new_pool() const override { return new_deepstream_pool(); }
  void configure(GstStructure* pool_config) const override;
  bool map(GstVideoFrame& frame, const GstVideoInfo& info, GstBuffer* buffer, int flags) const override;

 private:
  const int gpu_id_;
  const std::shared_ptr<Device> primary_;
};

}  // namespace j2kcuda::gst
