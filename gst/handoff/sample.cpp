// A batch's description, and the batch as a DLPack tensor.
#include <j2kcuda/handoff.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <mutex>
#include <vector>

#include "common/memory/cuda_bridge.h"
#include "handoff/consumer_stream.h"
#include "handoff/errors.h"
#include "inference/tensor_format.h"
#include "stages/tensor/tensor.h"

namespace j2kcuda::gst {
namespace {

// In the order of TensorType.
constexpr DLDataType kTypes[] = {{kDLFloat, 32, 1}, {kDLFloat, 16, 1}, {kDLBfloat, 16, 1}, {kDLUInt, 8, 1},
                                 {kDLUInt, 16, 1},  {kDLInt, 16, 1},   {kDLInt, 32, 1}};

const GstStructure* meta_of(GstSample* sample) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  const bool may_have_one = buffer != nullptr && gst_meta_get_info(kTensorMeta) != nullptr;
  GstCustomMeta* meta = may_have_one ? gst_buffer_get_custom_meta(buffer, kTensorMeta) : nullptr;
  return meta != nullptr ? gst_custom_meta_get_structure(meta) : nullptr;
}

const GstStructure* item_of(GstSample* sample, guint index) {
  const GstStructure* meta = meta_of(sample);
  const GValue* items = meta != nullptr ? gst_structure_get_value(meta, "items") : nullptr;
  if (items == nullptr || index >= gst_value_array_get_size(items)) return nullptr;
  return gst_value_get_structure(gst_value_array_get_value(items, index));
}

J2kCudaBatchInfo describe(GstSample* sample) {
  const GstCaps* caps = gst_sample_get_caps(sample);
  const GstStructure* fields =
      caps != nullptr && gst_caps_get_size(caps) > 0 ? gst_caps_get_structure(caps, 0) : nullptr;
  const auto* type = std::ranges::find(kTensorTypeNames, string_field(fields, "types"));
  const GstStructure* meta = meta_of(sample);
  J2kCudaBatchInfo info{};
  int64_t* shape = info.shape;
  if (meta == nullptr || type == kTensorTypeNames.end() ||
      std::sscanf(string_field(fields, "dimensions").c_str(),
                  "%9" SCNd64 ":%9" SCNd64 ":%9" SCNd64 ":%9" SCNd64, &shape[3], &shape[2], &shape[1],
                  &shape[0]) != 4) {
    fail(StatusCode::kBadArgument, "the sample is ",
         fields != nullptr ? gst_structure_get_name(fields) : "without caps",
         ", and no batch of cudatensorconvert");
  }
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  info.type = kTypes[type - kTensorTypeNames.begin()];
  double bytes = info.type.bits / 8.0;
  for (const int64_t length : info.shape) bytes *= static_cast<double>(std::max<int64_t>(length, 0));
  if (bytes != static_cast<double>(gst_buffer_get_size(buffer)))
    fail(StatusCode::kBadArgument, "the sample's buffer is not of the size that its caps state");
  const std::optional<int> device_id = cuda_device_of(buffer);
  info.device = {device_id ? kDLCUDA : kDLCPU, device_id.value_or(0)};
  info.is_nhwc =
      string_field(fields, "layout") == kTensorLayoutNames[static_cast<size_t>(TensorLayout::kNhwc)];
  gst_structure_get_uint(meta, "count", &info.count);
  return info;
}

// Several tensors may share a buffer, and be deleted on any threads.
void leave_fence(GstMemory* memory, std::shared_ptr<void> fence) {
  using Fences = std::vector<std::shared_ptr<void>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  GstMiniObject* object = GST_MINI_OBJECT_CAST(memory);
  auto* fences = static_cast<Fences*>(gst_mini_object_get_qdata(object, pending_readers_key()));
  if (fences == nullptr) {
    fences = new Fences;
    gst_mini_object_set_qdata(object, pending_readers_key(), fences,
                              [](gpointer data) { delete static_cast<Fences*>(data); });
  }
  fences->push_back(std::move(fence));
}

class Export {
 public:
  Export(GstSample* sample, void* stream)
      : info_(describe(sample)),
        stream_(info_.device, stream),
        buffer_(gst_buffer_ref(gst_sample_get_buffer(sample))) {
    const bool on_device = info_.device.device_type == kDLCUDA;
    if (!gst_buffer_map(buffer_.get(), &map_,
                        static_cast<GstMapFlags>(GST_MAP_READ | (on_device ? kMapCuda : 0))))
      fail(StatusCode::kBadArgument, "the sample's buffer cannot be mapped");
    for (int i = 2; i >= 0; --i) strides_[i] = strides_[i + 1] * info_.shape[i + 1];
    tensor = {{map_.data, info_.device, 4, info_.type, info_.shape, strides_, 0},
              this,
              [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;

  ~Export() {
    if (std::shared_ptr<void> fence = stream_.fence()) leave_fence(map_.memory, std::move(fence));
    gst_buffer_unmap(buffer_.get(), &map_);
  }

  DLManagedTensor tensor{};

 private:
  J2kCudaBatchInfo info_;
  const ConsumerStream stream_;
  int64_t strides_[4] = {1, 1, 1, 1};
  Mini<GstBuffer> buffer_;
  GstMapInfo map_{};
};

}  // namespace
}  // namespace j2kcuda::gst

using namespace j2kcuda::gst;

gboolean j2kcuda_sample_get_batch(GstSample* sample, J2kCudaBatchInfo* info, GError** error) {
  return succeeds(error, [&] { *info = describe(sample); });
}

gboolean j2kcuda_sample_get_item(GstSample* sample, guint index, J2kCudaItemInfo* info) {
  const GstStructure* item = item_of(sample, index);
  if (item == nullptr) return FALSE;
  info->source = gst_structure_get_string(item, "source");
  return gst_structure_get(item, "pts", G_TYPE_UINT64, &info->pts, "corrupted", G_TYPE_BOOLEAN,
                           &info->corrupted, "width", G_TYPE_INT, &info->width, "height", G_TYPE_INT,
                           &info->height, "crop-x", G_TYPE_INT, &info->crop_x, "crop-y", G_TYPE_INT,
                           &info->crop_y, "crop-width", G_TYPE_INT, &info->crop_width, "crop-height",
                           G_TYPE_INT, &info->crop_height, "pad-left", G_TYPE_INT, &info->pad_left, "pad-top",
                           G_TYPE_INT, &info->pad_top, "scale-x", G_TYPE_DOUBLE, &info->scale_x, "scale-y",
                           G_TYPE_DOUBLE, &info->scale_y, nullptr);
}

const char* j2kcuda_sample_get_file(GstSample* sample, guint index, guint64* file_index) {
  const GstStructure* item = item_of(sample, index);
  if (item == nullptr || !gst_structure_get_uint64(item, "file-index", file_index)) return nullptr;
  return gst_structure_get_string(item, "file-name");
}

GstSample* j2kcuda_sample_get_frame(GstSample* sample, guint index) {
  GstSample* frame = nullptr;
  if (const GstStructure* item = item_of(sample, index))
    gst_structure_get(item, "frame", GST_TYPE_SAMPLE, &frame, nullptr);
  return frame;
}

DLManagedTensor* j2kcuda_sample_to_dlpack(GstSample* sample, void* stream, GError** error) {
  DLManagedTensor* tensor = nullptr;
  succeeds(error, [&] { tensor = &(new Export(sample, stream))->tensor; });
  return tensor;
}
