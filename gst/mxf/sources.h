// The bytes of an MXF file, pulled from upstream or pushed by it.
#pragma once

#include "common/element/logging.h"
#include "common/framing/buffer_queue.h"
#include "common/tracks/frame_buffers.h"
#include "common/upstream_path.h"
#include "io/file_source.h"

namespace j2kcuda::gst {

// Upstream is flushing, or has posted an error of its own.
struct PullFailure {
  GstFlowReturn flow;
};

class MxfSource : public ByteSource {
 public:
  // A writable buffer. If bytes must be read for it, they go to the allocator's memory, if there is one.
  virtual Mini<GstBuffer> take(uint64_t offset, size_t length, GstAllocator* allocator) = 0;
};

// Keys and lengths are pulled, through a small window. Upstream serves one pull at a time, which is slower
// than a GPU decodes. So frames are read from the file itself, if upstream's URI names one.
class PulledFile final : public MxfSource {
 public:
  PulledFile(GstPad* sink_pad, uint64_t size) : pad_(sink_pad), size_(size) {
    const std::string path = upstream_path(pad_);
    if (!path.empty() && guarded([&] { file_.emplace(path); }).ok() && file_->size() != size) file_.reset();
    J2K_DEBUG(GST_PAD_PARENT(pad_), file_ ? "reading frames of 64 KiB or more in parallel from " + path
                                          : "pulling frames, since upstream names no local file of its size");
  }

  [[nodiscard]] size_t size() const override { return size_; }

  void read(size_t offset, std::span<uint8_t> out) const override {
    constexpr size_t kWindowBytes = 1024;
    if (!window_ || offset < window_start_ ||
        offset + out.size() > window_start_ + gst_buffer_get_size(window_.get())) {
      window_ = pull(offset, std::max(out.size(), std::min<size_t>(kWindowBytes, size_ - offset)));
      window_start_ = offset;
    }
    gst_buffer_extract(window_.get(), offset - window_start_, out.data(), out.size());
  }

  Mini<GstBuffer> take(uint64_t offset, size_t length, GstAllocator* allocator) override {
    if (file_ && length >= kLeastDirectBytes) {
      Mini<GstBuffer> buffer;
      const bool is_read = guarded([&] {
                             buffer = buffers_.read(SourceRange(*file_, offset, offset + length), allocator);
                           }).ok();
      if (is_read && agrees_with_upstream(offset, buffer.get())) return buffer;
    }
    return Mini<GstBuffer>(gst_buffer_make_writable(pull(offset, length).release()));
  }

 private:
  static constexpr size_t kLeastDirectBytes = size_t{1} << 16;

  // An element that changes the bytes passes the URI on too. So all of the first frame is compared with
  // upstream's, and then each frame's start.
  bool agrees_with_upstream(uint64_t offset, GstBuffer* frame) {
    std::vector<uint8_t> pulled(std::exchange(has_compared_, true) ? 512 : gst_buffer_get_size(frame));
    read(offset, pulled);
    if (gst_buffer_memcmp(frame, 0, pulled.data(), pulled.size()) == 0) return true;
    J2K_DEBUG(GST_PAD_PARENT(pad_), "pulling frames, since upstream's bytes differ from the file's");
    file_.reset();
    return false;
  }

  [[nodiscard]] Mini<GstBuffer> pull(uint64_t offset, size_t length) const {
    GstBuffer* pulled = nullptr;
    const GstFlowReturn flow = gst_pad_pull_range(pad_, offset, length, &pulled);
    Mini<GstBuffer> buffer(pulled);
    if (flow != GST_FLOW_OK && flow != GST_FLOW_EOS) throw PullFailure{flow};
    if (flow != GST_FLOW_OK || gst_buffer_get_size(pulled) < length)
      fail(StatusCode::kInvalid, "it has shrunk to less than ", offset + length, " bytes");
    return buffer;
  }

  GstPad* const pad_;
  const uint64_t size_;
  const FrameBuffers buffers_{};
  std::optional<FileSource> file_;
  bool has_compared_ = false;
  mutable Mini<GstBuffer> window_;
  mutable uint64_t window_start_ = 0;
};

class PushedBytes final : public MxfSource {
 public:
  [[nodiscard]] size_t size() const override { return start_ + bytes_.size(); }

  void read(size_t offset, std::span<uint8_t> out) const override {
    if (offset < start_) fail(StatusCode::kInvalid, "its stream has jumped over byte ", offset);
    bytes_.read(offset - start_, out);
  }

  // What lies before it is dropped.
  Mini<GstBuffer> take(uint64_t offset, size_t length, GstAllocator*) override {
    drop_before(offset);
    start_ += length;
    return bytes_.take_frame(length);
  }

  void push(Mini<GstBuffer> buffer) {
    if (gst_buffer_get_size(buffer.get()) > 0) bytes_.push(std::move(buffer));
  }

  void drop_before(uint64_t offset) {
    const size_t count = std::clamp<uint64_t>(offset, start_, size()) - start_;
    bytes_.skip(count);
    start_ += count;
  }

  void restart_at(uint64_t offset) {
    bytes_.skip(bytes_.size());
    start_ = offset;
  }

 private:
  BufferQueue bytes_;
  uint64_t start_ = 0;
};

}  // namespace j2kcuda::gst
