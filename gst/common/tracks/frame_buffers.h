// Buffers for the frames of a track file.
#pragma once

#include "common/handles.h"
#include "formats/encryption/decryptor.h"
#include "runtime/host_copy.h"
#include "runtime/result_memory.h"

namespace j2kcuda::gst {

// Any thread may use it. Its methods throw. An allocator may be null. Memory then comes from a pool, since
// the page faults of fresh memory take longer than the read.
class FrameBuffers {
 public:
  [[nodiscard]] Mini<GstBuffer> read(const ByteSource& element, GstAllocator* allocator) const {
    return fill(element.size(), allocator, [&](std::span<uint8_t> out) {
      element.read(0, out);
      return out.size();
    });
  }

  // On the calling thread alone. The system's copy first loads each cache line that it will overwrite. For a
  // large frame it is quicker to read small pieces, and to move those on with stores that bypass the cache.
  [[nodiscard]] Mini<GstBuffer> read_in_pieces(const ByteSource& file, GstAllocator* allocator) const {
    constexpr size_t kPieceBytes = size_t{1} << 18;
    constexpr size_t kLeastBytes = size_t{1} << 20;
    if (allocator == nullptr || file.size() < kLeastBytes) return read(file, allocator);
    return fill(file.size(), allocator, [&](std::span<uint8_t> out) {
      thread_local std::vector<uint8_t> room(kPieceBytes);
      for (size_t at = 0; at < out.size(); at += kPieceBytes) {
        const std::span piece(room.data(), std::min(kPieceBytes, out.size() - at));
        file.read(at, piece);
        copy_for_device(piece, &out[at]);
      }
      finish_copies_for_device();
      return out.size();
    });
  }

  [[nodiscard]] Mini<GstBuffer> decrypt(const ByteSource& element, const encryption::Decryptor& decryptor,
                                        uint64_t number, GstAllocator* allocator) const {
    return fill(element.size(), allocator,
                [&](std::span<uint8_t> out) { return decryptor.decrypt(element, number, out); });
  }

 private:
  // `work` returns how much of the room it has used.
  template <class Work>
  Mini<GstBuffer> fill(size_t room, GstAllocator* allocator, Work work) const {
    constexpr size_t kLeastPooledBytes = size_t{1} << 16;
    Mini<GstBuffer> buffer;
    if (allocator != nullptr || room < kLeastPooledBytes)
      buffer.reset(gst_buffer_new_allocate(allocator, room, nullptr));
    if (!buffer) {
      const std::shared_ptr<uint8_t> bytes = memory_.ordinary(room);
      buffer.reset(gst_buffer_new());
      gst_buffer_append_memory(buffer.get(), wrap_memory(bytes.get(), room, bytes));
    }
    GstMapInfo map;
    if (!gst_buffer_map(buffer.get(), &map, GST_MAP_WRITE))
      fail(StatusCode::kOutOfMemory, "there is no memory for a frame of ", room, " bytes");
    size_t used = 0;
    const Status status = guarded([&] { used = work(std::span(map.data, room)); });
    gst_buffer_unmap(buffer.get(), &map);
    if (!status.ok()) throw Error(status.code, status.message);
    gst_buffer_set_size(buffer.get(), static_cast<gssize>(used));
    return buffer;
  }

  const ResultMemory memory_{nullptr};
};

}  // namespace j2kcuda::gst
