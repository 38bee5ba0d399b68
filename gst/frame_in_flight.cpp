#include "frame_in_flight.h"

#include "runtime/error.h"

namespace j2kcuda::gst {

Bytes FrameInFlight::map_input() {
  GstMapInfo map;
  if (!gst_buffer_map(frame->input_buffer, &map, GST_MAP_READ))
    fail(StatusCode::kInvalid, "its buffer cannot be read");
  input_map_ = map;
  return {map.data, map.size};
}

Surface FrameInFlight::map_output(std::shared_ptr<const VideoOutput> video_output) {
  video = std::move(video_output);
  GstBuffer* buffer = nullptr;
  gst_buffer_pool_acquire_buffer(video->pool.get(), &buffer, nullptr);
  output.reset(buffer);
  const auto flags = static_cast<GstMapFlags>(GST_MAP_WRITE | (video->on_device ? kMapCuda : 0));
  GstVideoFrame map;
  if (buffer == nullptr || !gst_video_frame_map(&map, &video->info, buffer, flags)) {
    fail(StatusCode::kOutOfMemory, "out of ", video->on_device ? "device" : "host",
         " memory for its output buffer");
  }
  output_map_ = map;
  Surface surface{{}, video->on_device};
  for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(&map); ++p) {
    surface.planes.push_back({static_cast<uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&map, p)),
                              static_cast<size_t>(GST_VIDEO_FRAME_PLANE_STRIDE(&map, p))});
  }
  return surface;
}

void FrameInFlight::unmap() {
  if (input_map_) gst_buffer_unmap(frame->input_buffer, &*input_map_);
  if (output_map_) gst_video_frame_unmap(&*output_map_);
  input_map_.reset();
  output_map_.reset();
}

}  // namespace j2kcuda::gst
