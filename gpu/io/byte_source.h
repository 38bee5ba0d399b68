// What a format's reader reads from: a file, a pipeline's buffers or plain memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace j2kcuda {

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  [[nodiscard]] virtual size_t size() const = 0;
  // The bytes must lie within the size. `out` may be pinned memory, from which the GPU then fetches them.
  virtual void read(size_t offset, std::span<uint8_t> out) const = 0;
};

}  // namespace j2kcuda
