// A kept frame's description, and its planes as DLPack tensors.
#include <j2kcuda/handoff.h>

#include <algorithm>
#include <array>

#include "common/memory/cuda_bridge.h"
#include "common/memory/deepstream.h"
#include "handoff/consumer_stream.h"
#include "handoff/errors.h"
#include "handoff/plane_layout.h"

namespace j2kcuda::gst {
namespace {

GstVideoInfo video_info_of(GstSample* frame) {
  const GstCaps* caps = gst_sample_get_caps(frame);
  GstVideoInfo info;
  if (caps == nullptr || gst_sample_get_buffer(frame) == nullptr || !gst_caps_is_fixed(caps) ||
      !gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw") ||
      has_feature(caps, kNvmmFeature) || !gst_video_info_from_caps(&info, caps))
    fail(StatusCode::kBadArgument, "the sample is no raw video in system memory or CUDA memory");
  return info;
}

DLDevice place_of(GstSample* frame) {
  const std::optional<int> device_id = cuda_device_of(gst_sample_get_buffer(frame));
  return {device_id ? kDLCUDA : kDLCPU, device_id.value_or(0)};
}

class FrameExport {
 public:
  FrameExport(GstSample* sample, int plane, void* stream)
      : info_(video_info_of(sample)), stream_(place_of(sample), stream) {
    const DLDevice place = place_of(sample);
    GstBuffer* buffer = gst_sample_get_buffer(sample);
    if (!gst_video_frame_map(
            &frame_, &info_, buffer,
            static_cast<GstMapFlags>(GST_MAP_READ | (place.device_type == kDLCUDA ? kMapCuda : 0))))
      fail(StatusCode::kBadArgument, "the frame's buffer cannot be mapped");
    mapped_.reset(&frame_);
    wait_until_written(buffer);
    tensor = {describe(plane), this,
              [](DLManagedTensor* self) { delete static_cast<FrameExport*>(self->manager_ctx); }};
    tensor.dl_tensor.device = place;
  }
  FrameExport(const FrameExport&) = delete;
  FrameExport& operator=(const FrameExport&) = delete;

  // The buffer goes back to a pool that may be anyone's, and knows of no fence. So this waits.
  ~FrameExport() { stream_.fence().reset(); }

  DLManagedTensor tensor{};

 private:
  [[nodiscard]] int64_t start_of(size_t plane) const {
    return reinterpret_cast<intptr_t>(frame_.data[plane]);
  }

  // The bytes from each plane to the next, if the planes can be the channels of one array.
  [[nodiscard]] int64_t plane_spacing(const std::vector<PlaneLayout>& planes) const {
    const int64_t spacing = start_of(1) - start_of(0);
    bool is_even = are_channels(planes) && spacing > 0 && spacing % planes.front().bytes == 0;
    for (size_t p = 1; p < planes.size(); ++p)
      is_even &= start_of(p) - start_of(p - 1) == spacing && frame_.info.stride[p] == frame_.info.stride[0];
    if (is_even) return spacing;
    fail(StatusCode::kBadArgument, "the planes of this ", GST_VIDEO_INFO_NAME(&info_),
         " frame do not make one array; take them one by one, or ask for format=RGB in front of "
         "cudatensorconvert");
  }

  DLTensor describe(int wanted) {
    const std::vector<PlaneLayout> planes = plane_layouts(info_);
    if (wanted < J2KCUDA_ALL_PLANES || wanted >= std::ssize(planes))
      fail(StatusCode::kBadArgument, "the frame has no plane ", wanted);
    const int first = std::max(wanted, 0);
    const auto [rows, columns, channels, bytes] = planes[first];
    const int64_t pitch = frame_.info.stride[first];
    if (pitch <= 0 || pitch % bytes != 0)
      fail(StatusCode::kBadArgument, "the frame's rows are ", pitch, " bytes apart");
    shape_ = {rows, columns, channels};
    strides_ = {pitch / bytes, channels, 1};
    if (wanted == J2KCUDA_ALL_PLANES && planes.size() > 1) {
      shape_[2] = std::ssize(planes);
      strides_[2] = plane_spacing(planes) / bytes;
    }
    return {frame_.data[first],
            {},
            shape_[2] > 1 ? 3 : 2,
            {kDLUInt, static_cast<uint8_t>(8 * bytes), 1},
            shape_.data(),
            strides_.data(),
            0};
  }

  const GstVideoInfo info_;
  const ConsumerStream stream_;
  GstVideoFrame frame_{};
  std::unique_ptr<GstVideoFrame, Releaser<gst_video_frame_unmap>> mapped_;
  std::array<int64_t, 3> shape_{};
  std::array<int64_t, 3> strides_{};
};

}  // namespace
}  // namespace j2kcuda::gst

using namespace j2kcuda::gst;

gboolean j2kcuda_frame_get_info(GstSample* frame, J2kCudaFrameInfo* info, GError** error) {
  return succeeds(error, [&] {
    const GstVideoInfo video = video_info_of(frame);
    *info = {place_of(frame),
             GST_VIDEO_INFO_NAME(&video),
             video.width,
             video.height,
             static_cast<int>(GST_VIDEO_INFO_N_PLANES(&video)),
             video.fps_n,
             video.fps_d};
  });
}

DLManagedTensor* j2kcuda_frame_to_dlpack(GstSample* frame, int plane, void* stream, GError** error) {
  DLManagedTensor* tensor = nullptr;
  succeeds(error, [&] { tensor = &(new FrameExport(frame, plane, stream))->tensor; });
  return tensor;
}
