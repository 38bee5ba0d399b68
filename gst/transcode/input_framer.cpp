#include "transcode/input_framer.h"

#include "common/caps/coded_caps.h"
#include "formats/jpeg/jpeg.h"
#include "transcode/caps.h"

namespace j2kcuda::gst {

void InputFramer::set_caps(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  caps_.reset(gst_structure_copy(fields));
  has_lone_fields_.reset();
  gboolean parsed = FALSE;
  gst_structure_get_boolean(fields, "parsed", &parsed);
  buffers_end_frames_ = parsed || string_field(fields, "alignment") == "frame";
  is_jpeg_ = gst_structure_has_name(fields, kJpegMediaType);
  // mxfdemux has the first of these, and the muxers of Motion JPEG 2000 the second.
  gboolean interlaced = FALSE;
  int count = 1;
  gst_structure_get_boolean(fields, "interlaced", &interlaced);
  gst_structure_get_int(fields, "fields", &count);
  is_interlaced_ = interlaced || count == 2 || string_field(fields, "interlace-mode") == "interleaved";
}

InputFramer::Pictures InputFramer::feed(Mini<GstBuffer> buffer) {
  std::array<uint8_t, kSignatureBytes> room{};
  const Bytes head(room.data(), gst_buffer_extract(buffer.get(), 0, room.data(), room.size()));
  if (head.empty()) return {};
  if (!is_jpeg_) is_jpeg_ = is_jpeg(head);
  if (*is_jpeg_) {
    feed_jpeg(std::move(buffer), is_jpeg(head));
  } else {
    assembler_.feed(std::move(buffer));
  }
  if (buffers_end_frames_) end_picture();
  return pair_fields(std::exchange(ended_, {}));
}

InputFramer::Pictures InputFramer::pair_fields(Pictures pictures) {
  if (pictures.empty() || *is_jpeg_ || !is_interlaced_) return pictures;
  if (!has_lone_fields_) {
    BufferQueue bytes;
    bytes.push(Mini<GstBuffer>(gst_buffer_ref(pictures[0].get())));
    const std::vector<Rect> areas = survey_sample(bytes);
    has_lone_fields_ = pictures.size() == 1 && areas.size() == 1 && is_field(caps_.get(), areas[0].height());
  }
  if (!*has_lone_fields_) return pictures;
  if (first_field_) pictures.insert(pictures.begin(), std::move(first_field_));
  if (pictures.size() == 1) {
    first_field_ = std::move(pictures[0]);
    return {};
  }
  for (Mini<GstBuffer>& field : pictures) field.reset(gst_buffer_make_writable(field.release()));
  GST_BUFFER_DURATION(pictures[0].get()) = GST_BUFFER_PTS(pictures[1].get()) = GST_CLOCK_TIME_NONE;
  return pictures;
}

void InputFramer::feed_jpeg(Mini<GstBuffer> buffer, bool starts_picture) {
  // A buffer with a time of its own is a frame: it ends a cut one, and is reported if it is none.
  const bool is_frame = buffers_end_frames_ || GST_BUFFER_PTS_IS_VALID(buffer.get());
  if (is_frame && starts_picture) end_picture();
  if (is_frame && !starts_picture && !follower_) {
    jpeg_bytes_.skip(jpeg_bytes_.size());
    return ended_.push_back(std::move(buffer));
  }
  // Editors drop a file's attachments and leave their index, so with a file to a buffer it must not cost the
  // next.
  if (std::exchange(last_started_picture_, starts_picture) && starts_picture) attachments_left_ = 0;
  jpeg_bytes_.push(std::move(buffer));
  for (;;) {
    if (!follower_) {
      constexpr size_t kUndecided = 2;
      const std::optional<size_t> start = find_jpeg_start(jpeg_bytes_);
      jpeg_bytes_.skip(start.value_or(jpeg_bytes_.size() - std::min(jpeg_bytes_.size(), kUndecided)));
      if (!start) return;
      follower_.emplace();
    }
    const std::optional<size_t> length = follower_->follow(jpeg_bytes_);
    if (!length) break;
    if (attachments_left_ > 0) {
      --attachments_left_;
      jpeg_bytes_.skip(*length);
    } else {
      attachments_left_ = follower_->attachments();
      ended_.push_back(jpeg_bytes_.take_frame(*length));
    }
    follower_.reset();
  }
  if (jpeg_bytes_.size() > limits::kMaxFrameBytes) end_picture();
}

void InputFramer::end_picture() {
  assembler_.drain();
  if (follower_ && attachments_left_ == 0) ended_.push_back(jpeg_bytes_.take_frame(jpeg_bytes_.size()));
  forget_bytes();
}

InputFramer::Pictures InputFramer::drain() {
  if (first_field_) ended_.push_back(std::move(first_field_));
  end_picture();
  return std::exchange(ended_, {});
}

void InputFramer::clear() {
  first_field_.reset();
  forget_bytes();
}

void InputFramer::forget_bytes() {
  assembler_.clear();
  jpeg_bytes_.skip(jpeg_bytes_.size());
  follower_.reset();
  attachments_left_ = 0;
}

}  // namespace j2kcuda::gst
