#include "inference/tensor_output.h"

#include <cmath>

#include "common/element/sequence_meta.h"
#include "common/element/source_meta.h"
#include "inference/raw_video.h"
#include "inference/tensor_format.h"
#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

// GStreamer's pools count bytes in 32 bits.
constexpr uint64_t kMostBytes = uint64_t{4000} << 20;

Mini<GstCaps> in_both_memories(const std::string& fields) {
  const std::string text =
      concat(kTensorMediaType, "(", kCudaMemoryFeature, ")", fields, "; ", kTensorMediaType, fields);
  return Mini<GstCaps>(gst_caps_from_string(text.c_str()));
}

// NNStreamer has the fastest dimension first.
std::string fields_of(const TensorShape& shape, uint32_t items) {
  const std::string size = concat(shape.width, ":", shape.height);
  return concat(", format=static, num_tensors=1, types=", kTensorTypeNames[static_cast<size_t>(shape.type)],
                ", dimensions=(string)\"",
                shape.layout == TensorLayout::kNchw ? concat(size, ":", shape.channels)
                                                    : concat(shape.channels, ":", size),
                ":", items, "\", layout=", kTensorLayoutNames[static_cast<size_t>(shape.layout)]);
}

}  // namespace

Mini<GstCaps> tensor_template_caps() {
  Mini<GstCaps> caps = in_both_memories(
      ", format=static, num_tensors=1, types={float32, float16, bfloat16, uint8, uint16, int16, int32}, "
      "layout={nchw, nhwc}, "
      "framerate=" GST_VIDEO_FPS_RANGE);
  return cuda_memory_holds(GST_VIDEO_FORMAT_RGBA) ? std::move(caps) : in_system_memory(std::move(caps));
}

void register_tensor_meta() {
  static const gchar* no_tags[] = {nullptr};
  gst_meta_register_custom(kTensorMeta, no_tags, nullptr, nullptr, nullptr);
}

TensorOutput::TensorOutput(const Processor& processor, GstElement* element, GstCaps* downstream,
                           const TensorShape& item_shape, uint32_t items, int rate_numerator,
                           int rate_denominator)
    : shape(item_shape), batch_size(items) {
  const uint64_t bytes = shape.bytes() * items;
  if (bytes > kMostBytes)
    fail(StatusCode::kTooLarge, "a batch would take ", bytes >> 20, " MiB; at most ", kMostBytes >> 20,
         " fit a buffer");
  const std::string fields = fields_of(shape, items);
  Mini<GstCaps> ours = in_both_memories(fields + ", framerate=" GST_VIDEO_FPS_RANGE);
  if (!processor.is_cuda()) ours = in_system_memory(std::move(ours));
  caps.reset(gst_caps_intersect_full(ours.get(), downstream, GST_CAPS_INTERSECT_FIRST));
  if (gst_caps_is_empty(caps.get())) {
    fail(StatusCode::kBadArgument, "downstream does not accept ", kTensorMediaType, fields,
         processor.is_cuda() ? "" : " in system memory", "; it asks for ", caps_text(downstream));
  }
  caps.reset(gst_caps_make_writable(gst_caps_truncate(caps.release())));
  gst_structure_fixate_field_nearest_fraction(gst_caps_get_structure(caps.get(), 0), "framerate",
                                              rate_numerator, rate_denominator);
  caps.reset(gst_caps_fixate(caps.release()));
  on_device = gst_caps_features_contains(gst_caps_get_features(caps.get(), 0), kCudaMemoryFeature);
  // CUDAMemory holds only video, so to its allocator a tensor is an RGBA picture whose rows have no padding.
  // A plain map downloads whole rows into pinned memory of only the tensor's size. A large block of that
  // ends on a page, as these rows do. A small one shares its page with others, so it gets one row.
  constexpr uint64_t kPageBytes = 4096;
  constexpr uint64_t kLongestRow = uint64_t{16} << 20;
  const uint64_t row_bytes = bytes <= kLongestRow ? round_up(bytes, uint64_t{4}) : kPageBytes;
  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_RGBA, row_bytes / 4, ceil_div(bytes, row_bytes));
  pool.emplace(element, processor.memory(on_device), Mini<GstCaps>(gst_video_info_to_caps(&info)).get(),
               info);
}

TensorBatch::TensorBatch(std::shared_ptr<const TensorOutput> tensor_output,
                         std::unique_ptr<MappedFrame> memory)
    : output(std::move(tensor_output)), memory_(std::move(memory)), data_(memory_->surface().planes[0].data) {
  // This waits for whoever still reads the batch that the buffer held before.
  gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(gst_buffer_peek_memory(memory_->buffer(), 0)),
                            pending_readers_key(), nullptr, nullptr);
}

void TensorBatch::add_item(GstPad* source, GstBuffer* picture, const TensorPlacement& placement,
                           GstSample* kept) {
  const bool is_corrupted = GST_BUFFER_FLAG_IS_SET(picture, GST_BUFFER_FLAG_CORRUPTED);
  const Rect& crop = placement.crop;
  const Rect& content = placement.content;
  const Rect& frame = placement.picture;
  // The item speaks of the source's pixels, whatever the decoder has made of them.
  SourceMeta decoded = SourceMeta::of(picture);
  const auto real = [](int64_t value) { return static_cast<double>(value); };
  if (decoded.geometry[0] == 0)
    decoded.geometry = {real(frame.width()), real(frame.height()), 0, 0,
                        real(frame.width()), real(frame.height())};
  const auto [width, height, left, top, covered_width, covered_height] = decoded.geometry;
  const double across = covered_width / real(frame.width());
  const double down = covered_height / real(frame.height());
  GstStructure* item = gst_structure_new(
      "item", "source", G_TYPE_STRING, GST_PAD_NAME(source), "pts", G_TYPE_UINT64, GST_BUFFER_PTS(picture),
      "corrupted", G_TYPE_BOOLEAN, static_cast<gboolean>(is_corrupted), "scale-x", G_TYPE_DOUBLE,
      real(content.width()) / real(crop.width()) / across, "scale-y", G_TYPE_DOUBLE,
      real(content.height()) / real(crop.height()) / down, nullptr);
  const std::pair<const char*, int64_t> sizes[] = {
      {"width", std::llround(width)},
      {"height", std::llround(height)},
      {"crop-x", std::llround(left + across * real(crop.x0))},
      {"crop-y", std::llround(top + down * real(crop.y0))},
      {"crop-width", std::llround(across * real(crop.width()))},
      {"crop-height", std::llround(down * real(crop.height()))},
      {"pad-left", content.x0},
      {"pad-top", content.y0},
  };
  for (const auto& [name, value] : sizes)
    gst_structure_set(item, name, G_TYPE_INT, static_cast<int>(value), nullptr);
  if (kept != nullptr) gst_structure_set(item, "frame", GST_TYPE_SAMPLE, kept, nullptr);
  if (const auto file = SequenceMeta::of(picture))
    gst_structure_set(item, "file-index", G_TYPE_UINT64, file->index, "file-name", G_TYPE_STRING,
                      file->name.c_str(), nullptr);
  items_.emplace_back(item);
}

Mini<GstBuffer> TensorBatch::finish() {
  Mini<GstBuffer> buffer = memory_->unmap();
  if (GstVideoMeta* meta = gst_buffer_get_video_meta(buffer.get())) {
    meta->meta.flags = GST_META_FLAG_NONE;  // The pool has locked it.
    gst_buffer_remove_meta(buffer.get(), &meta->meta);
  }
  gst_buffer_set_size(buffer.get(), static_cast<gssize>(output->shape.bytes() * output->batch_size));
  GstStructure* fields = gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer.get(), kTensorMeta));
  gst_structure_set(fields, "count", G_TYPE_UINT, count(), nullptr);
  GValue items = G_VALUE_INIT;
  gst_value_array_init(&items, count());
  for (Structure& item : items_) {
    GValue value = G_VALUE_INIT;
    g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), item.release());
    gst_value_array_append_and_take_value(&items, &value);
  }
  gst_structure_take_value(fields, "items", &items);
  return buffer;
}

}  // namespace j2kcuda::gst
