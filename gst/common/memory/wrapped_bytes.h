// Buffers over bytes that a parser has gathered, with no copy.
#pragma once

#include <vector>

#include "common/handles.h"
#include "tables/picture.h"

namespace j2kcuda::gst {

using SharedBytes = std::shared_ptr<std::vector<uint8_t>>;

inline SharedBytes share_bytes(std::vector<uint8_t> bytes) {
  return std::make_shared<std::vector<uint8_t>>(std::move(bytes));
}

// `part` must lie in the owner's bytes.
inline GstBuffer* wrap_bytes(const SharedBytes& owner, Bytes part) {
  GstBuffer* buffer = gst_buffer_new();
  gst_buffer_append_memory(buffer, wrap_memory(const_cast<uint8_t*>(part.data()), part.size(), owner));
  return buffer;
}

}  // namespace j2kcuda::gst
