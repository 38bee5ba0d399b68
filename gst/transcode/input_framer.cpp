#include "transcode/input_framer.h"

#include "codestream/boxes.h"
#include "codestream/jpeg.h"
#include "transcode/caps.h"

namespace j2kcuda::gst {
namespace {

// The assembler ends a frame at its codestream, and would lose the metadata in boxes behind that.
bool is_file_with_trailing_boxes(GstBuffer* buffer) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) return false;
  Bytes trailing;
  guarded([&] { trailing = read_boxes({map.data, map.size}).trailing; });
  const bool has_them = !trailing.empty() && whole_boxes(trailing).size() == trailing.size() &&
                        sniff_frame_start(trailing) == FrameStart::kNone;
  gst_buffer_unmap(buffer, &map);
  return has_them;
}

}  // namespace

void InputFramer::set_caps(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  gboolean parsed = FALSE;
  gst_structure_get_boolean(fields, "parsed", &parsed);
  buffers_end_frames_ = parsed || string_field(fields, "alignment") == "frame";
  is_jpeg_ = gst_structure_has_name(fields, kJpegMediaType);
}

GstFlowReturn InputFramer::feed(Mini<GstBuffer> buffer) {
  std::array<uint8_t, kSignatureBytes> room{};
  const Bytes head(room.data(), gst_buffer_extract(buffer.get(), 0, room.data(), room.size()));
  if (head.empty()) return GST_FLOW_OK;
  if (!is_jpeg_) is_jpeg_ = is_jpeg(head);
  if (*is_jpeg_)
    return buffers_end_frames_ ? emit_(std::move(buffer)) : feed_jpeg(std::move(buffer), is_jpeg(head));
  if (sniff_frame_start(head) == FrameStart::kFile && is_file_with_trailing_boxes(buffer.get())) {
    const GstFlowReturn flow = drain();
    return flow == GST_FLOW_OK ? emit_(std::move(buffer)) : flow;
  }
  const GstFlowReturn flow = assembler_.feed(std::move(buffer));
  return flow == GST_FLOW_OK && buffers_end_frames_ ? assembler_.drain() : flow;
}

GstFlowReturn InputFramer::feed_jpeg(Mini<GstBuffer> buffer, bool starts_frame) {
  GstFlowReturn flow = GST_FLOW_OK;
  // A buffer with a time of its own is a frame: it ends a cut one, and is reported if it is none.
  const bool has_time = GST_BUFFER_PTS_IS_VALID(buffer.get());
  if (has_time && starts_frame) flow = drain();
  if (has_time && !starts_frame && !follower_ && jpeg_bytes_.size() == 0) return emit_(std::move(buffer));
  jpeg_bytes_.push(std::move(buffer));
  while (flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED) {
    if (!follower_) {
      constexpr size_t kUndecided = 2;
      const std::optional<size_t> start = find_jpeg_start(jpeg_bytes_);
      jpeg_bytes_.skip(start.value_or(jpeg_bytes_.size() - std::min(jpeg_bytes_.size(), kUndecided)));
      if (!start) break;
      follower_.emplace();
    }
    const std::optional<size_t> length = follower_->follow(jpeg_bytes_);
    if (!length) return jpeg_bytes_.size() > limits::kMaxFrameBytes ? drain() : flow;
    follower_.reset();
    flow = emit_(jpeg_bytes_.take_frame(*length));
  }
  return flow;
}

GstFlowReturn InputFramer::drain() {
  const GstFlowReturn flow =
      follower_ ? emit_(jpeg_bytes_.take_frame(jpeg_bytes_.size())) : assembler_.drain();
  clear();
  return flow;
}

void InputFramer::clear() {
  assembler_.clear();
  jpeg_bytes_.skip(jpeg_bytes_.size());
  follower_.reset();
}

}  // namespace j2kcuda::gst
