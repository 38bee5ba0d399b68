// Buffers for the frames of a track file. Any thread may use these. They throw.
#pragma once

#include "common/handles.h"
#include "formats/encryption/decryptor.h"
#include "runtime/result_memory.h"

namespace j2kcuda::gst {

// Lets `work` change a writable buffer's bytes.
template <class Work>
void change_bytes(GstBuffer* buffer, Work work) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READWRITE))
    fail(StatusCode::kOutOfMemory, "there is no memory for a frame");
  const Status status = guarded([&] { work(std::span(map.data, map.size)); });
  gst_buffer_unmap(buffer, &map);
  if (!status.ok()) throw Error(status.code, status.message);
}

// Leaves a writable buffer with the clear frame in place of the encrypted element.
inline void decrypt_buffer(GstBuffer* buffer, const encryption::Decryptor& decryptor, uint64_t number) {
  gssize offset = 0;
  gssize size = 0;
  change_bytes(buffer, [&](std::span<uint8_t> value) {
    const std::span<uint8_t> frame = decryptor.decrypt(value, number);
    offset = frame.data() - value.data();
    size = std::ssize(frame);
  });
  gst_buffer_resize(buffer, offset, size);
}

class FrameBuffers {
 public:
  // The allocator may be null. Memory then comes from a pool, since the page faults of fresh memory take
  // longer than the read.
  [[nodiscard]] Mini<GstBuffer> read(const ByteSource& file, uint64_t offset, size_t length,
                                     GstAllocator* allocator) const {
    constexpr size_t kLeastPooledBytes = size_t{1} << 16;
    Mini<GstBuffer> buffer;
    if (allocator != nullptr || length < kLeastPooledBytes)
      buffer.reset(gst_buffer_new_allocate(allocator, length, nullptr));
    if (!buffer) {
      const std::shared_ptr<uint8_t> bytes = memory_.ordinary(length);
      buffer.reset(gst_buffer_new());
      gst_buffer_append_memory(buffer.get(), wrap_memory(bytes.get(), length, bytes));
    }
    change_bytes(buffer.get(), [&](std::span<uint8_t> out) { file.read(offset, out); });
    return buffer;
  }

 private:
  const ResultMemory memory_{nullptr};
};

}  // namespace j2kcuda::gst
