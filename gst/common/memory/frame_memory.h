// Raw frames in buffers: the kinds of memory that they lie in, their pools, and their mapping for the engine.
#pragma once

#include "common/memory/cuda_bridge.h"
#include "tables/surface.h"

namespace j2kcuda::gst {

class FrameMemory {
 public:
  virtual ~FrameMemory() = default;

  [[nodiscard]] virtual bool is_on_device() const = 0;
  [[nodiscard]] virtual Object<GstBufferPool> new_pool() const = 0;
  // Null for the pool's own.
  [[nodiscard]] virtual Object<GstAllocator> new_allocator() const { return nullptr; }
  // Has the last word on a pool's configuration. May throw Error.
  virtual void configure(GstStructure* /*pool_config*/) const {}
  // May throw Error, to say why not.
  virtual bool map(GstVideoFrame& frame, const GstVideoInfo& info, GstBuffer* buffer, int flags) const = 0;
};

// Its pools are pinned if there is a device. Each block keeps the context alive.
std::unique_ptr<FrameMemory> make_system_memory(std::shared_ptr<Device> device,
                                                std::shared_ptr<SharedContext> context);
std::unique_ptr<FrameMemory> make_cuda_memory(std::shared_ptr<SharedContext> context);

class MappedFrame {
 public:
  // `access` is GST_MAP_READ or GST_MAP_WRITE. Throws Error, also if a plane does not lie within the buffer.
  MappedFrame(const FrameMemory& memory, const GstVideoInfo& info, Mini<GstBuffer> buffer,
              GstMapFlags access);
  MappedFrame(MappedFrame&&) = delete;

  // Every `row_step`th row from `first_row` on, for a field or a stripe.
  [[nodiscard]] Surface surface(int64_t first_row = 0, int64_t row_step = 1) const;
  [[nodiscard]] GstBuffer* buffer() const { return buffer_.get(); }
  Mini<GstBuffer> unmap();

 private:
  Mini<GstBuffer> buffer_;
  GstVideoFrame frame_{};
  std::unique_ptr<GstVideoFrame, Releaser<gst_video_frame_unmap>> mapped_;
  const bool on_device_;
};

// It has no upper limit, so that acquiring never waits for downstream. Both methods throw Error.
class VideoPool {
 public:
  VideoPool(GstElement* element, const FrameMemory& memory, GstCaps* caps, const GstVideoInfo& info);
  VideoPool(const VideoPool&) = delete;
  VideoPool& operator=(const VideoPool&) = delete;
  ~VideoPool() { gst_buffer_pool_set_active(pool_.get(), FALSE); }

  // Mapped for writing.
  [[nodiscard]] std::unique_ptr<MappedFrame> acquire() const;

 private:
  const FrameMemory& memory_;
  const GstVideoInfo info_;
  const Object<GstBufferPool> pool_;
};

}  // namespace j2kcuda::gst
