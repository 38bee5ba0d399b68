#include "inference/frame_keeper.h"

#include <cstring>

#include "common/memory/plain_copies.h"

namespace j2kcuda::gst {
namespace {

// Without a queue both are in system memory.
void copy_planes(const RawFrame& from, const Surface& to, DeviceQueue* queue) {
  size_t p = 0;
  for (const auto [row_bytes, rows] :
       plane_shapes(from.format.pixels, from.format.width, from.format.height)) {
    const auto [source, source_pitch] = from.planes[p];
    const auto [target, target_pitch] = to.planes[p++];
    if (queue) queue->copy_rows(target, target_pitch, source, source_pitch, row_bytes, rows);
    for (size_t y = 0; !queue && y < rows; ++y)
      std::memcpy(target + y * target_pitch, source + y * source_pitch, row_bytes);
  }
}

}  // namespace

bool FrameKeeper::can_have(const VideoInput& input, GstBuffer* buffer) {
  guint most_buffers = 0;
  if (buffer->pool != nullptr) {
    gst_buffer_pool_config_get_params(Structure(gst_buffer_pool_get_config(buffer->pool)).get(), nullptr,
                                      nullptr, nullptr, &most_buffers);
  }
  for (guint i = 0; i < gst_buffer_n_memory(buffer); ++i) {
    GstMemory* memory = gst_buffer_peek_memory(buffer, i);
    if (GST_MEMORY_IS_READONLY(memory) || !gst_memory_is_writable(memory)) return false;
  }
  return most_buffers == 0 && gst_buffer_is_writable(buffer) &&
         !has_feature(input.caps.get(), kNvmmFeature) && gst_buffer_get_parent_buffer_meta(buffer) == nullptr;
}

Mini<GstSample> FrameKeeper::copy(GstElement* element, const Processor& processor, const VideoInput& input,
                                  const InputPicture& picture) {
  if (!pool_) {
    const GstVideoFormat format = GST_VIDEO_INFO_FORMAT(&input.info);
    const bool on_device =
        picture.frame.on_device && cuda_memory_holds(format) && cuda_memory_copies(format, input.info.height);
    caps_.reset(gst_caps_copy(input.caps.get()));
    gst_caps_set_features(caps_.get(), 0,
                          on_device ? gst_caps_features_from_string(kCudaMemoryFeature) : nullptr);
    pool_ = std::make_unique<VideoPool>(element, processor.memory(on_device), caps_.get(), input.info);
  }
  const std::unique_ptr<MappedFrame> own = pool_->acquire();
  if (picture.frame.on_device || own->surface().on_device) {
    copy_now(*processor.engine()->device(),
             [&](DeviceQueue& queue) { copy_planes(picture.frame, own->surface(), &queue); });
  } else {
    copy_planes(picture.frame, own->surface(), nullptr);
  }
  const Mini<GstBuffer> buffer = own->unmap();
  gst_buffer_copy_into(buffer.get(), picture.map.buffer(),
                       static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS), 0,
                       -1);
  GST_BUFFER_FLAG_UNSET(buffer.get(), GST_BUFFER_FLAG_TAG_MEMORY);
  return Mini<GstSample>(gst_sample_new(buffer.get(), caps_.get(), nullptr, nullptr));
}

}  // namespace j2kcuda::gst
