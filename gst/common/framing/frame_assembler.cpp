#include "common/framing/frame_assembler.h"

#include <array>

#include "io/byte_reader.h"

namespace j2kcuda::gst {
namespace {

using Signature = std::array<uint8_t, kSignatureBytes>;

bool is_other_box(const Signature& head) {
  return sniff_frame_start(head) == FrameStart::kNone && big_endian_32(head.data()) >= 8 &&
         looks_like_box(head);
}

}  // namespace

GstFlowReturn FrameAssembler::feed(Mini<GstBuffer> buffer) {
  Signature head{};
  const size_t head_size = gst_buffer_extract(buffer.get(), 0, head.data(), head.size());
  if (head_size == 0) return GST_FLOW_OK;
  const bool is_start = sniff_frame_start({head.data(), head_size}) != FrameStart::kNone;
  if (is_start && !(follower_ && follower_->is_own_signature(bytes_.size()))) {
    if (const GstFlowReturn flow = drain(); !goes_on(flow)) return flow;
  }

  const bool in_boxes = in_file_ && (box_left_ > 0 || bytes_.size() > 0 || is_other_box(head));
  const bool expects_frame = !follower_ && !in_boxes && (!in_junk_ || GST_BUFFER_PTS_IS_VALID(buffer.get()));
  constexpr size_t kDiskBlock = 4096;
  may_end_file_ = GST_BUFFER_PTS_IS_VALID(buffer.get()) ||
                  (late_boxes_ == LateBoxes::kIfThere && gst_buffer_get_size(buffer.get()) % kDiskBlock != 0);
  bytes_.push(Mini<GstBuffer>(gst_buffer_ref(buffer.get())));
  if (expects_frame && !is_start && head_size == head.size() && !find_frame_start(bytes_, 0)) {
    has_given_junk_ = true;
    if (const GstFlowReturn flow = emit_(std::move(buffer)); !goes_on(flow)) return flow;
  }
  return emit_frames(false);
}

void FrameAssembler::clear() {
  bytes_.skip(bytes_.size());
  follower_.reset();
  in_junk_ = has_given_junk_ = in_file_ = false;
  box_left_ = 0;
}

GstFlowReturn FrameAssembler::emit_frames(bool at_end) {
  GstFlowReturn flow = GST_FLOW_OK;
  while (goes_on(flow)) {
    if (const GstFlowReturn sought = follower_ ? GST_FLOW_OK : seek_frame(at_end); sought != GST_FLOW_OK)
      flow = sought;
    if (!follower_ || !goes_on(flow)) break;
    std::optional<size_t> length = follower_->follow(bytes_);
    if (!length && (at_end || (may_end_file_ && follower_->is_between_boxes(bytes_))))
      length = follower_->finish(bytes_);
    if (!length) break;
    follower_.reset();
    flow = emit_(bytes_.take_frame(*length));
  }
  if (at_end) clear();
  return flow;
}

// Returns false while more of them may come.
bool FrameAssembler::skip_trailing_boxes() {
  for (Signature head; in_file_;) {
    const size_t skipped = std::min<uint64_t>(box_left_, bytes_.size());
    bytes_.skip(skipped);
    box_left_ -= skipped;
    if (bytes_.size() < head.size()) return false;
    bytes_.read(0, head);
    in_file_ = is_other_box(head);
    if (in_file_) box_left_ = big_endian_32(head.data());
  }
  return true;
}

// Drops what lies between frames. If that ends as a codestream does, it was a frame whose start is damaged.
GstFlowReturn FrameAssembler::seek_frame(bool at_end) {
  constexpr size_t kEndBytes = 2;
  if (!skip_trailing_boxes()) return GST_FLOW_OK;
  const std::optional<size_t> start = find_frame_start(bytes_, 0);
  if (!start && !at_end) {
    in_junk_ |= bytes_.size() >= kSignatureBytes;
    bytes_.skip(bytes_.size() - std::min(bytes_.size(), kSignatureBytes - 1 + kEndBytes));
    return GST_FLOW_OK;
  }
  const size_t junk = start.value_or(bytes_.size());
  const bool is_lost_frame = (std::exchange(in_junk_, false) || junk >= kSignatureBytes) &&
                             !has_given_junk_ && ends_codestream(bytes_, junk);
  has_given_junk_ = false;
  bytes_.skip(junk - (is_lost_frame ? kEndBytes : 0));
  const GstFlowReturn flow = is_lost_frame ? emit_(bytes_.take_frame(kEndBytes)) : GST_FLOW_OK;
  if (!start) return flow;
  Signature head{};
  bytes_.read(0, std::span(head).first(std::min(head.size(), bytes_.size())));
  in_file_ = sniff_frame_start(head) == FrameStart::kFile;
  follower_.emplace(true);
  return flow;
}

}  // namespace j2kcuda::gst
