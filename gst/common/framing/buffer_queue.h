// Buffers as one run of bytes. Unlike GstAdapter it finds an offset without walking every buffer.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "common/handles.h"
#include "formats/j2k/framing.h"

namespace j2kcuda::gst {

class BufferQueue final : public ByteSource {
 public:
  [[nodiscard]] size_t size() const override { return end_ - begin_; }

  void read(size_t offset, std::span<uint8_t> out) const override {
    const uint64_t at = begin_ + offset;
    if (out.size() > window_.size()) return extract(at, out);
    if (at < window_begin_ || at + out.size() > window_end_) {
      window_begin_ = at;
      window_end_ = std::min(at + window_.size(), end_);
      extract(at, std::span(window_).first(window_end_ - at));
    }
    std::copy_n(window_.begin() + (at - window_begin_), out.size(), out.begin());
  }

  void push(Mini<GstBuffer> buffer) {
    const uint64_t begin = std::exchange(end_, end_ + gst_buffer_get_size(buffer.get()));
    parts_.push_back({std::move(buffer), begin, end_});
  }

  void skip(size_t bytes) {
    begin_ += bytes;
    while (!parts_.empty() && parts_.front().end <= begin_) parts_.pop_front();
  }

  // Bytes that lie in one buffer are not copied. A buffer's time, flags and metas go to the first
  // frame that starts in it.
  Mini<GstBuffer> take_frame(size_t length) {
    Part& first = parts_.front();
    const bool is_within = begin_ + length <= first.end;
    Mini<GstBuffer> frame(is_within ? gst_buffer_copy_region(first.buffer.get(), GST_BUFFER_COPY_MEMORY,
                                                             begin_ - first.begin, length)
                                    : gst_buffer_new_allocate(nullptr, length, nullptr));
    if (GstMapInfo map; !is_within && gst_buffer_map(frame.get(), &map, GST_MAP_WRITE)) {
      read(0, {map.data, length});
      gst_buffer_unmap(frame.get(), &map);
    }
    if (!std::exchange(first.has_begun_frame, true)) {
      gst_buffer_copy_into(frame.get(), first.buffer.get(), GST_BUFFER_COPY_METADATA, 0,
                           static_cast<gsize>(-1));
      GST_BUFFER_FLAG_UNSET(frame.get(), GST_BUFFER_FLAG_DELTA_UNIT);
    }
    skip(length);
    return frame;
  }

 private:
  struct Part {
    Mini<GstBuffer> buffer;
    uint64_t begin;
    uint64_t end;
    bool has_begun_frame = false;
  };

  void extract(uint64_t at, std::span<uint8_t> out) const {
    for (auto part = std::ranges::upper_bound(parts_, at, {}, &Part::begin) - 1; !out.empty(); ++part) {
      const size_t copied = gst_buffer_extract(part->buffer.get(), at - part->begin, out.data(), out.size());
      out = out.subspan(copied);
      at += copied;
    }
  }

  std::deque<Part> parts_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;

  // A header is read a marker at a time, and each extraction maps a buffer.
  mutable std::array<uint8_t, 256> window_{};
  mutable uint64_t window_begin_ = 0;
  mutable uint64_t window_end_ = 0;
};

}  // namespace j2kcuda::gst
