#include "handoff/array_frame.h"

#include <algorithm>

#include "handoff/array_memory.h"
#include "handoff/plane_layout.h"

namespace j2kcuda::gst {
namespace {

// An array of rows, columns and channels. Its steps are in bytes.
struct ArrayView {
  PlaneLayout layout;
  uint8_t* data;
  int64_t row_step;
  int64_t column_step;
  int64_t channel_step;
  std::shared_ptr<void> owner;

  // A dimension of length 1 may have any step.
  [[nodiscard]] bool has_packed_rows() const {
    return (layout.channels == 1 || channel_step == layout.bytes) &&
           (layout.columns == 1 || column_step == layout.channels * layout.bytes) &&
           row_step >= layout.row_bytes() && row_step <= G_MAXINT;
  }
};

// Pinned memory is the host's, and managed memory is read on its GPU.
DLDevice memory_place(const DLTensor& array) {
  const auto [type, id] = array.device;
  if (type == kDLCPU || type == kDLCUDAHost) return {kDLCPU, 0};
  if (type == kDLCUDA || type == kDLCUDAManaged) return {kDLCUDA, id};
  fail(StatusCode::kBadArgument, "the array is neither in system memory nor in CUDA memory");
}

ArrayView view_of(const LentArray& lent) {
  constexpr int64_t kLongestSide = 1 << 16;
  const DLTensor& array = *lent.tensor;
  if (array.dtype.code != kDLUInt || array.dtype.lanes != 1 || array.dtype.bits % 8 != 0 ||
      array.dtype.bits == 0)
    fail(StatusCode::kBadArgument, "video holds unsigned integers; convert the array to uint8 or uint16");
  if (array.ndim < 2 || array.ndim > 3) {
    fail(StatusCode::kBadArgument, "the array has ", array.ndim,
         " dimensions; a frame has rows, columns and perhaps channels");
  }
  const PlaneLayout layout{array.shape[0], array.shape[1], array.ndim == 3 ? array.shape[2] : 1,
                           array.dtype.bits / 8};
  const auto [shortest, longest] = std::minmax({layout.rows, layout.columns, layout.channels});
  if (shortest < 1 || longest > kLongestSide)
    fail(StatusCode::kBadArgument, "each side of the array must be from 1 to ", kLongestSide);
  const auto step = [&](int axis, int64_t packed) {
    const bool is_stated = array.strides != nullptr && axis < array.ndim && array.shape[axis] > 1;
    return layout.bytes * (is_stated ? array.strides[axis] : packed);
  };
  uint8_t* data = static_cast<uint8_t*>(array.data) + array.byte_offset;
  if (reinterpret_cast<uintptr_t>(data) % layout.bytes != 0)
    fail(StatusCode::kBadArgument, "the array is not aligned to its values");
  return {layout,     data,      step(0, layout.columns * layout.channels), step(1, layout.channels),
          step(2, 1), lent.owner};
}

const char* format_for(std::span<const ArrayView> views) {
  const auto [rows, columns, channels, bytes] = views.front().layout;
  if (views.size() > 1)
    fail(StatusCode::kBadArgument, "name the format of a frame that comes as several planes");
  if (bytes == 1 && channels == 3) return views.front().has_packed_rows() ? "RGB" : "RGBP";
  if (bytes <= 2 && channels == 1) return bytes == 1 ? "GRAY8" : "GRAY16_LE";
  if (bytes <= 2 && channels == 4) return bytes == 1 ? "RGBA" : "RGBA64_LE";
  fail(StatusCode::kBadArgument, "no video format packs ", channels, " channels of uint", 8 * bytes,
       channels > 4 ? "; the channels must be the last dimension, as permute(1, 2, 0) makes them"
                    : "; add an alpha channel, or name a planar format");
}

Mini<GstCaps> complete_caps(const char* fields, std::span<const ArrayView> views) {
  Mini<GstCaps> caps(gst_caps_from_string(fields != nullptr ? fields : "video/x-raw"));
  if (!caps || !gst_caps_is_fixed(caps.get()) ||
      !gst_structure_has_name(gst_caps_get_structure(caps.get(), 0), "video/x-raw"))
    fail(StatusCode::kBadArgument, "these are not the caps of one kind of raw video: ", fields);
  gst_caps_set_features(caps.get(), 0, nullptr);
  GstStructure* own = gst_caps_get_structure(caps.get(), 0);
  if (!gst_structure_has_field(own, "format"))
    gst_structure_set(own, "format", G_TYPE_STRING, format_for(views), nullptr);
  if (!gst_structure_has_field(own, "framerate"))
    gst_structure_set(own, "framerate", GST_TYPE_FRACTION, 25, 1, nullptr);
  const PlaneLayout& first = views.front().layout;
  gst_structure_set(own, "width", G_TYPE_INT, static_cast<int>(first.columns), "height", G_TYPE_INT,
                    static_cast<int>(first.rows), nullptr);
  const std::string format = string_field(own, "format");
  if (gst_video_format_from_string(format.c_str()) == GST_VIDEO_FORMAT_UNKNOWN)
    fail(StatusCode::kBadArgument, "GStreamer has no video format named \"", format, "\"");
  GstVideoColorimetry colorimetry;
  if (const std::string name = string_field(own, "colorimetry");
      gst_structure_has_field(own, "colorimetry") &&
      !gst_video_colorimetry_from_string(&colorimetry, name.c_str()))
    fail(StatusCode::kBadArgument, "GStreamer has no colorimetry named \"", name, "\"");
  return caps;
}

std::vector<ArrayView> split_channels(const ArrayView& whole) {
  std::vector<ArrayView> planes(whole.layout.channels, whole);
  for (size_t c = 0; c < planes.size(); ++c) {
    planes[c].layout.channels = 1;
    planes[c].data += static_cast<int64_t>(c) * whole.channel_step;
  }
  return planes;
}

std::string shape_text(const PlaneLayout& layout) {
  return concat(layout.rows, "x", layout.columns, "x", layout.channels, " of uint", 8 * layout.bytes);
}

}  // namespace

ArrayFrame::ArrayFrame(std::span<const LentArray> arrays, const char* fields) : buffer(gst_buffer_new()) {
  if (arrays.empty()) fail(StatusCode::kBadArgument, "a frame needs an array");
  place = memory_place(*arrays.front().tensor);
  std::vector<ArrayView> views;
  for (const LentArray& array : arrays) {
    const DLDevice own = memory_place(*array.tensor);
    if (own.device_type != place.device_type || own.device_id != place.device_id)
      fail(StatusCode::kBadArgument, "the planes of a frame must be on one device");
    views.push_back(view_of(array));
  }
  caps = complete_caps(fields, views);
  if (!gst_video_info_from_caps(&info, caps.get()))
    fail(StatusCode::kBadArgument, "GStreamer cannot describe such a frame: ", caps_text(caps.get()));
  const std::vector<PlaneLayout> planes = plane_layouts(info);
  if (views.size() == 1 && are_channels(planes)) views = split_channels(views.front());
  if (views.size() != planes.size())
    fail(StatusCode::kBadArgument, GST_VIDEO_INFO_NAME(&info), " needs ", planes.size(), " planes, not ",
         views.size());
  gsize offsets[GST_VIDEO_MAX_PLANES] = {};
  gint pitches[GST_VIDEO_MAX_PLANES] = {};
  for (size_t p = 0; p < planes.size(); ++p) {
    const ArrayView& view = views[p];
    if (view.layout != planes[p]) {
      fail(StatusCode::kBadArgument, "plane ", p, " of ", GST_VIDEO_INFO_NAME(&info), " must be ",
           shape_text(planes[p]), ", not ", shape_text(view.layout));
    }
    if (!view.has_packed_rows()) {
      fail(StatusCode::kBadArgument, "the array does not lie in memory as ", GST_VIDEO_INFO_NAME(&info),
           " does, and is not copied; make it contiguous first");
    }
    offsets[p] = gst_buffer_get_size(buffer.get());
    pitches[p] = static_cast<gint>(view.row_step);
    gst_buffer_append_memory(
        buffer.get(), lend_array(view.data, view.row_step * (view.layout.rows - 1) + view.layout.row_bytes(),
                                 place, view.owner));
  }
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT(&info),
                                 info.width, info.height, planes.size(), offsets, pitches);
}

bool has_default_layout(GstBuffer* buffer, const GstVideoInfo& info) {
  const GstVideoMeta& meta = *gst_buffer_get_video_meta(buffer);
  return gst_buffer_get_size(buffer) == info.size &&
         std::equal(meta.offset, meta.offset + meta.n_planes, info.offset) &&
         std::equal(meta.stride, meta.stride + meta.n_planes, info.stride);
}

Mini<GstBuffer> with_default_layout(GstBuffer* buffer, const GstVideoInfo& info) {
  void* data = g_try_malloc0(info.size);
  if (data == nullptr) return nullptr;
  Mini<GstBuffer> copy(gst_buffer_new_wrapped(data, info.size));
  GST_BUFFER_PTS(copy.get()) = GST_BUFFER_PTS(buffer);
  GST_BUFFER_DURATION(copy.get()) = GST_BUFFER_DURATION(buffer);
  GstVideoFrame from;
  if (!gst_video_frame_map(&from, &info, buffer, GST_MAP_READ)) return nullptr;
  const std::vector<PlaneLayout> planes = plane_layouts(info);
  for (size_t p = 0; p < planes.size(); ++p) {
    for (int64_t y = 0; y < planes[p].rows; ++y) {
      std::copy_n(static_cast<const uint8_t*>(from.data[p]) + y * from.info.stride[p], planes[p].row_bytes(),
                  static_cast<uint8_t*>(data) + info.offset[p] + y * info.stride[p]);
    }
  }
  gst_video_frame_unmap(&from);
  return copy;
}

}  // namespace j2kcuda::gst
