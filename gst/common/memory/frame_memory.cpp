#include "common/memory/frame_memory.h"

#include <utility>

#include "common/element/logging.h"
#include "common/memory/host_allocator.h"

namespace j2kcuda::gst {
namespace {

bool map_pixels(GstVideoFrame& frame, const GstVideoInfo& info, GstBuffer* buffer, int flags) {
  // The map would make a critical warning of a buffer that is too short.
  const bool is_short =
      gst_buffer_get_video_meta(buffer) == nullptr && gst_buffer_get_size(buffer) < info.size;
  return !is_short && gst_video_frame_map(&frame, &info, buffer, static_cast<GstMapFlags>(flags));
}

struct SystemMemory final : FrameMemory {
  [[nodiscard]] bool is_on_device() const override { return false; }
  [[nodiscard]] Object<GstBufferPool> new_pool() const override {
    return Object<GstBufferPool>(gst_video_buffer_pool_new());
  }
  [[nodiscard]] Object<GstAllocator> new_allocator() const override {
    return make_host_allocator(device, context);
  }
  bool map(GstVideoFrame& frame, const GstVideoInfo& info, GstBuffer* buffer, int flags) const override {
    return map_pixels(frame, info, buffer, flags);
  }

  std::shared_ptr<SharedContext> context;
  std::shared_ptr<Device> device;
};

struct CudaMemory final : FrameMemory {
  [[nodiscard]] bool is_on_device() const override { return true; }
  [[nodiscard]] Object<GstBufferPool> new_pool() const override { return context->make_pool(); }
  bool map(GstVideoFrame& frame, const GstVideoInfo& info, GstBuffer* buffer, int flags) const override {
    if (!map_pixels(frame, info, buffer, flags | kMapCuda)) return false;
    if ((flags & GST_MAP_READ) != 0) wait_until_written(buffer);
    return true;
  }

  std::shared_ptr<SharedContext> context;
};

// GStreamer believes a video meta's offsets and strides, whatever the buffer's size.
bool lies_within_its_maps(const GstVideoFrame& frame) {
  for (guint c = 0; c < GST_VIDEO_FRAME_N_COMPONENTS(&frame); ++c) {
    const guint plane = GST_VIDEO_FRAME_COMP_PLANE(&frame, c);
    const GstMapInfo& map = frame.map[frame.meta != nullptr ? plane : 0];
    const int64_t row_bytes =
        GST_VIDEO_FRAME_FORMAT(&frame) == GST_VIDEO_FORMAT_v210
            ? int64_t{16} * ((frame.info.width + 5) / 6)
            : int64_t{GST_VIDEO_FRAME_COMP_WIDTH(&frame, c)} * GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, c);
    const int64_t first = static_cast<const uint8_t*>(frame.data[plane]) - map.data;
    const int64_t last =
        first + int64_t{frame.info.stride[plane]} * (GST_VIDEO_FRAME_COMP_HEIGHT(&frame, c) - 1);
    if (last < 0 || std::cmp_greater(std::max(first, last) + row_bytes, map.size)) return false;
  }
  return true;
}

}  // namespace

std::unique_ptr<FrameMemory> make_system_memory(std::shared_ptr<Device> device,
                                                std::shared_ptr<SharedContext> context) {
  auto memory = std::make_unique<SystemMemory>();
  memory->context = std::move(context);
  memory->device = std::move(device);
  return memory;
}

std::unique_ptr<FrameMemory> make_cuda_memory(std::shared_ptr<SharedContext> context) {
  auto memory = std::make_unique<CudaMemory>();
  memory->context = std::move(context);
  return memory;
}

MappedFrame::MappedFrame(const FrameMemory& memory, const GstVideoInfo& info, Mini<GstBuffer> buffer,
                         GstMapFlags access)
    : buffer_(std::move(buffer)), on_device_(memory.is_on_device()) {
  if (memory.map(frame_, info, buffer_.get(), static_cast<int>(access) | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
    mapped_.reset(&frame_);
  if (!mapped_ || !lies_within_its_maps(frame_)) {
    fail(StatusCode::kInvalid, "its buffer of ", gst_buffer_get_size(buffer_.get()),
         " bytes cannot be read as ", info.width, "x", info.height, " ", GST_VIDEO_INFO_NAME(&info));
  }
}

Surface MappedFrame::surface(int64_t first_row, int64_t row_step) const {
  Surface surface{{}, on_device_};
  for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(&frame_); ++p) {
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(frame_.info.finfo, p, components);
    const int64_t row = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(frame_.info.finfo, components[0], first_row);
    const int64_t pitch = frame_.info.stride[p];
    surface.planes.push_back(
        {static_cast<uint8_t*>(frame_.data[p]) + row * pitch, static_cast<size_t>(pitch * row_step)});
  }
  return surface;
}

Mini<GstBuffer> MappedFrame::unmap() {
  mapped_.reset();
  return std::move(buffer_);
}

VideoPool::VideoPool(GstElement* element, const FrameMemory& memory, GstCaps* caps, const GstVideoInfo& info)
    : memory_(memory), info_(info), pool_(memory.new_pool()) {
  const char* place = memory.is_on_device() ? "device" : "host";
  Structure config(gst_buffer_pool_get_config(pool_.get()));
  gst_buffer_pool_config_set_params(config.get(), caps, static_cast<guint>(info.size), 0, 0);
  gst_buffer_pool_config_add_option(config.get(), GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (const Object<GstAllocator> allocator = memory.new_allocator())
    gst_buffer_pool_config_set_allocator(config.get(), allocator.get(), nullptr);
  memory.configure(config.get());
  if (!gst_buffer_pool_set_config(pool_.get(), config.release()) ||
      !gst_buffer_pool_set_active(pool_.get(), TRUE))
    fail(StatusCode::kOutOfMemory, "no ", place, " memory could be had for ", info.width, "x", info.height,
         " frames");
  J2K_DEBUG(element, "new pool of ", info.size, "-byte buffers in ", place, " memory");
}

std::unique_ptr<MappedFrame> VideoPool::acquire() const {
  Mini<GstBuffer> buffer(acquire_from(pool_.get()));
  if (!buffer) {
    fail(StatusCode::kOutOfMemory, "out of ", memory_.is_on_device() ? "device" : "host",
         " memory for its output buffer of ", ((info_.size - 1) >> 20) + 1, " MiB");
  }
  return std::make_unique<MappedFrame>(memory_, info_, std::move(buffer), GST_MAP_WRITE);
}

}  // namespace j2kcuda::gst
