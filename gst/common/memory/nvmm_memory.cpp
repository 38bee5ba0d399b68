#include "common/memory/nvmm_memory.h"

#include <utility>

#include "common/memory/mapped_buffer.h"
#include "common/memory/plain_copies.h"

namespace j2kcuda::gst {
namespace {

// A buffer holds only the description of its surface, which lives as long as the buffer does. Null if the
// bytes are plainly something else, such as pixels under the wrong caps.
NvmmSurface* surface_in(GstBuffer* buffer) {
  constexpr size_t kMostBytes = 256;
  constexpr uint32_t kLargestBatch = 4096;
  const size_t bytes = gst_buffer_get_size(buffer);
  if (gst_buffer_n_memory(buffer) != 1 || bytes < sizeof(NvmmSurface) || bytes > kMostBytes) return nullptr;
  auto* surface = reinterpret_cast<NvmmSurface*>(const_cast<uint8_t*>(MappedBuffer(buffer).bytes().data()));
  const bool is_plausible = surface->batch_size >= 1 && surface->batch_size <= kLargestBatch &&
                            surface->filled <= surface->batch_size && surface->kind <= NvmmKind::kCudaArray &&
                            surface->first != nullptr;
  return is_plausible ? surface : nullptr;
}

// Beside a discrete GPU the default is device memory.
bool is_device_memory(NvmmKind kind) { return kind == NvmmKind::kDevice || kind == NvmmKind::kDefault; }

void check_surface(const NvmmSurface* surface, const GstVideoInfo& info) {
  if (surface == nullptr)
    fail(StatusCode::kInvalid, "its caps say NVMM, but its buffer is no DeepStream surface");
  if (surface->filled > 1)
    fail(StatusCode::kInvalid, "its buffer is a batch of ", surface->filled,
         " frames; split it with nvstreamdemux");
  const NvmmPicture& picture = *surface->first;
  const bool has_address = surface->kind <= NvmmKind::kUnified || surface->kind == NvmmKind::kSystem;
  if (!has_address || picture.data == nullptr || picture.layout != NvmmPicture::kPitchLayout) {
    fail(StatusCode::kInvalid,
         "its surface is not in rows of CUDA memory; put nvvideoconvert "
         "nvbuf-memory-type=nvbuf-mem-cuda-device "
         "in front");
  }
  if (std::cmp_less(picture.width, info.width) || std::cmp_less(picture.height, info.height) ||
      picture.planes != GST_VIDEO_INFO_N_PLANES(&info)) {
    fail(StatusCode::kInvalid, "its surface of ", picture.width, "x", picture.height, " in ", picture.planes,
         " planes is not ", info.width, "x", info.height, " ", GST_VIDEO_INFO_NAME(&info));
  }
}

// DeepStream's elements finish with a surface before they push or release it. But its allocator clears
// surfaces on the calling thread's stream, and applications' probes draw on the default one.
void wait_for_default_streams(Device& device) {
  constexpr uintptr_t kPerThreadStream = 2;
  device.wait_for(reinterpret_cast<CudaStream>(kPerThreadStream));
  device.wait_for(nullptr);
}

GstMemory* downloaded(const NvmmSurface& surface) {
  const std::shared_ptr<Device> device = open_device(primary_context(static_cast<int>(surface.gpu_id)));
  const auto pixels = std::make_shared_for_overwrite<uint8_t[]>(surface.first->bytes);
  wait_for_default_streams(*device);
  copy_now(*device, pixels.get(), surface.first->data, surface.first->bytes);
  return wrap_memory(pixels.get(), surface.first->bytes, pixels);
}

}  // namespace

bool NvmmMemory::is_on_its_gpu(GstBuffer* buffer) const {
  const NvmmSurface* surface = nullptr;
  guarded([&] { surface = surface_in(buffer); });
  return surface != nullptr && std::cmp_equal(surface->gpu_id, gpu_id_) &&
         (is_device_memory(surface->kind) || surface->kind == NvmmKind::kUnified);
}

void NvmmMemory::configure(GstStructure* pool_config) const {
  configure_deepstream_pool(pool_config, primary_ ? NvmmKind::kDevice : NvmmKind::kPinned, gpu_id_);
}

// The frame is mapped from a buffer of its own, which describes the surface's planes as GStreamer does.
bool NvmmMemory::map(GstVideoFrame& frame, const GstVideoInfo& info, GstBuffer* buffer, int flags) const {
  NvmmSurface* surface = surface_in(buffer);
  check_surface(surface, info);
  NvmmPicture& picture = *surface->first;
  if ((flags & GST_MAP_WRITE) != 0) {
    surface->filled = 1;
    // The pool itself labels BT.2020 as BT.601 under some transfer functions.
    picture.colour_format = nvmm_colour_format(GST_VIDEO_INFO_FORMAT(&info), info.colorimetry.matrix,
                                               info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255)
                                .value_or(picture.colour_format);
  }
  if (primary_) wait_for_default_streams(*primary_);
  const Mini<GstBuffer> planes(gst_buffer_new());
  gst_buffer_append_memory(planes.get(), !primary_ && is_device_memory(surface->kind)
                                             ? downloaded(*surface)
                                             : wrap_memory(picture.data, picture.bytes, nullptr));
  gsize offsets[GST_VIDEO_MAX_PLANES] = {};
  gint pitches[GST_VIDEO_MAX_PLANES] = {};
  for (uint32_t p = 0; p < picture.planes; ++p) {
    offsets[p] = picture.plane_offsets[p];
    pitches[p] = static_cast<gint>(picture.plane_pitches[p]);
  }
  gst_buffer_add_video_meta_full(planes.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&info),
                                 info.width, info.height, picture.planes, offsets, pitches);
  return gst_video_frame_map(&frame, &info, planes.get(), GST_MAP_READ);
}

}  // namespace j2kcuda::gst
