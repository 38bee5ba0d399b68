#include "decode/frame_in_flight.h"

#include "host_allocator.h"
#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

GQuark bundle_key() { return g_quark_from_static_string("j2kcuda-frame-parts"); }

}  // namespace

Mini<GstBuffer> bundle(CodedFrame frame) {
  Mini<GstBuffer> first = std::move(frame.parts.front());
  if (frame.arrangement == Arrangement::kWhole) return first;
  frame.parts.erase(frame.parts.begin());
  // If the base class had to copy the buffer, the copy would have no parts.
  first.reset(gst_buffer_make_writable(first.release()));
  gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(first.get()), bundle_key(), new CodedFrame(std::move(frame)),
                            [](gpointer rest) { delete static_cast<CodedFrame*>(rest); });
  return first;
}

const CodedFrame* bundled_with(GstBuffer* first_part) {
  return static_cast<CodedFrame*>(gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(first_part), bundle_key()));
}

Bytes FrameInFlight::map_input(GstBuffer* part) { return input_maps_.emplace_back(part).bytes(); }

void FrameInFlight::map_output(std::shared_ptr<const VideoOutput> video_output) {
  video = std::move(video_output);
  GstBuffer* buffer = acquire_output(video->pool.get());
  output.reset(buffer);
  const auto flags = static_cast<GstMapFlags>(GST_MAP_WRITE | (video->on_device ? kMapCuda : 0));
  GstVideoFrame map;
  if (buffer == nullptr || !gst_video_frame_map(&map, &video->info, buffer, flags)) {
    fail(StatusCode::kOutOfMemory, "out of ", video->on_device ? "device" : "host",
         " memory for its output buffer");
  }
  output_map_ = map;
}

Surface FrameInFlight::surface(const Placement& placement) const {
  const GstVideoFrame& map = *output_map_;
  Surface surface{{}, video->on_device};
  for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(&map); ++p) {
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(map.info.finfo, p, components);
    const auto row = static_cast<size_t>(
        GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(map.info.finfo, components[0], placement.first_row));
    const auto pitch = static_cast<size_t>(GST_VIDEO_FRAME_PLANE_STRIDE(&map, p));
    surface.planes.push_back({static_cast<uint8_t*>(GST_VIDEO_FRAME_PLANE_DATA(&map, p)) + row * pitch,
                              pitch * placement.row_step});
  }
  return surface;
}

void FrameInFlight::unmap() {
  input_maps_.clear();
  if (output_map_) gst_video_frame_unmap(&*output_map_);
  output_map_.reset();
}

}  // namespace j2kcuda::gst
