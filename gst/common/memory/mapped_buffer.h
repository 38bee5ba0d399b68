// A buffer's bytes, for as long as they are being read.
#pragma once

#include "common/handles.h"
#include "runtime/error.h"
#include "tables/picture.h"

namespace j2kcuda::gst {

class MappedBuffer {
 public:
  // Throws.
  explicit MappedBuffer(GstBuffer* buffer) : buffer_(buffer) {
    if (!gst_buffer_map(buffer, &map_, GST_MAP_READ)) fail(StatusCode::kInvalid, "its buffer cannot be read");
  }
  MappedBuffer(const MappedBuffer&) = delete;
  MappedBuffer& operator=(const MappedBuffer&) = delete;
  ~MappedBuffer() { gst_buffer_unmap(buffer_, &map_); }

  [[nodiscard]] Bytes bytes() const { return {map_.data, map_.size}; }

 private:
  GstBuffer* const buffer_;
  GstMapInfo map_{};
};

}  // namespace j2kcuda::gst
