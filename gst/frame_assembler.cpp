#include "frame_assembler.h"

#include <array>

namespace j2kcuda::gst {

FrameAssembler::FrameAssembler(Emit emit, std::function<void()> on_junk)
    : emit_(std::move(emit)), on_junk_(std::move(on_junk)), adapter_(gst_adapter_new()) {}

GstFlowReturn FrameAssembler::feed(Mini<GstBuffer> buffer) {
  std::array<uint8_t, kSignatureBytes> head{};
  const size_t head_size = gst_buffer_extract(buffer.get(), 0, head.data(), head.size());
  if (head_size == 0) return GST_FLOW_OK;
  const bool starts_frame = sniff_frame_start({head.data(), head_size}) != FrameStart::kNone;
  if (starts_frame && !(follower_ && follower_->is_own_signature(size()))) {
    if (const GstFlowReturn flow = drain(); flow != GST_FLOW_OK && flow != GST_FLOW_NOT_LINKED) return flow;
  }

  const size_t start = size();
  const bool expects_frame = !follower_ && (!in_junk_ || GST_BUFFER_PTS_IS_VALID(buffer.get()));
  marks_.push_back({position_ + start, GST_BUFFER_PTS(buffer.get()), GST_BUFFER_DTS(buffer.get()),
                    GST_BUFFER_DURATION(buffer.get()), GST_BUFFER_FLAGS(buffer.get())});
  gst_adapter_push(adapter_.get(), buffer.release());
  if (expects_frame && !starts_frame && head_size == head.size() && !find_frame_start(*this, 0)) on_junk_();
  return emit_frames(false);
}

void FrameAssembler::clear() {
  gst_adapter_clear(adapter_.get());
  marks_.clear();
  follower_.reset();
  in_junk_ = false;
}

GstFlowReturn FrameAssembler::emit_frames(bool at_end) {
  GstFlowReturn flow = GST_FLOW_OK;
  while ((flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED) && (follower_ || seek_frame(at_end))) {
    std::optional<size_t> length = follower_->follow(*this);
    if (!length && at_end) length = follower_->finish(*this);
    if (!length) break;
    follower_.reset();
    flow = emit_(take_frame(*length));
  }
  return flow;
}

// Drops what lies between frames: padding, or the boxes after a file's codestream.
bool FrameAssembler::seek_frame(bool at_end) {
  const std::optional<size_t> start = find_frame_start(*this, 0);
  const size_t undecided = at_end ? 0 : std::min(size(), kSignatureBytes - 1);
  const size_t skipped = start.value_or(size() - undecided);
  if (skipped > 0) gst_adapter_flush(adapter_.get(), skipped);
  advance(skipped);
  in_junk_ = !start && !at_end && (in_junk_ || skipped > 0);
  if (start) follower_.emplace();
  return start.has_value();
}

Mini<GstBuffer> FrameAssembler::take_frame(size_t length) {
  constexpr guint kKeptFlags =
      GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_CORRUPTED | GST_BUFFER_FLAG_DECODE_ONLY;
  const bool has_mark = !marks_.empty() && marks_.front().position == position_;
  const Mark mark =
      has_mark ? marks_.front() : Mark{0, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE, 0};
  Mini<GstBuffer> frame(gst_buffer_make_writable(gst_adapter_take_buffer(adapter_.get(), length)));
  advance(length);
  GST_BUFFER_PTS(frame.get()) = mark.pts;
  GST_BUFFER_DTS(frame.get()) = mark.dts;
  GST_BUFFER_DURATION(frame.get()) = mark.duration;
  GST_BUFFER_FLAG_UNSET(frame.get(), kKeptFlags | GST_BUFFER_FLAG_DELTA_UNIT);
  GST_BUFFER_FLAG_SET(frame.get(), mark.flags & kKeptFlags);
  return frame;
}

void FrameAssembler::advance(size_t bytes) {
  position_ += bytes;
  while (!marks_.empty() && marks_.front().position < position_) marks_.pop_front();
}

}  // namespace j2kcuda::gst
