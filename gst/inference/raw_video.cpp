#include "inference/raw_video.h"

#include "common/caps/input_caps.h"
#include "common/caps/reduction.h"
#include "common/caps/video_formats.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

Mini<GstCaps> readable_video_caps() {
  std::vector<GstVideoFormat> plain = video_formats();
  std::erase_if(plain, is_carrier);
  const std::vector<GstVideoFormat> carriers = {kCarrierFormat, kSubsampledCarrierFormat};
  // Intersections drop a structure that an earlier one covers, so the named carriers precede the plain ones.
  Mini<GstCaps> caps = raw_video_caps(plain);
  const std::string depths =
      concat(", ", kDepthField, "={16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1}");
  gst_caps_append(caps.get(), raw_video_caps({kCarrierFormat},
                                             concat(depths, ", ", kComponentsField, "={ycbcr, rgb, gray}"))
                                  .release());
  gst_caps_append(caps.get(), raw_video_caps(carriers, depths).release());
  gst_caps_append(caps.get(), raw_video_caps(carriers).release());
  return caps;
}

Mini<GstCaps> in_system_memory(Mini<GstCaps> caps) {
  caps.reset(gst_caps_make_writable(caps.release()));
  for (guint i = gst_caps_get_size(caps.get()); i-- > 0;) {
    if (has_feature(caps.get(), kCudaMemoryFeature, i)) gst_caps_remove_structure(caps.get(), i);
  }
  return caps;
}

std::shared_ptr<const VideoInput> VideoInput::from(GstCaps* caps) {
  auto input = std::make_shared<VideoInput>();
  GstVideoCodecState state{};
  state.caps = caps;
  if (!gst_video_info_from_caps(&state.info, caps)) return nullptr;
  input->caps.reset(gst_caps_ref(caps));
  const GstVideoInfo& info = input->info = state.info;
  input->peak_luminance = read_peak_luminance(gst_caps_get_structure(caps, 0));
  input->reduction = read_reduction(gst_caps_get_structure(caps, 0), info);
  const Status status = guarded([&] {
    const InputFormat format = describe_input(state);
    input->format = {format.width, format.height, format.pixels, format.siting, format.scan};
  });
  return status.ok() ? input : nullptr;
}

InputPicture::InputPicture(const Processor& processor, const VideoInput& input, GstBuffer* buffer,
                           uint64_t max_pixels)
    : map(processor.memory_of(buffer, input.caps.get()), input.info, Mini<GstBuffer>(gst_buffer_ref(buffer)),
          GST_MAP_READ),
      frame{map.surface(), input.format} {
  const GstVideoInfo& info = input.info;
  if (static_cast<uint64_t>(info.width) * info.height > max_pixels)
    fail(StatusCode::kTooLarge, "it is ", info.width, "x", info.height, ", but max-pixels is ", max_pixels);
}

GstClockTime running_time_of(GstAggregatorPad* pad, GstBuffer* buffer) {
  GST_OBJECT_LOCK(pad);
  const GstSegment segment = pad->segment;
  GST_OBJECT_UNLOCK(pad);
  return segment.format == GST_FORMAT_TIME
             ? gst_segment_to_running_time(&segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer))
             : GST_CLOCK_TIME_NONE;
}

}  // namespace j2kcuda::gst
