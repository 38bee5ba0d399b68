// Host memory for what a job brings back. Results may outlive their queue, so they share its pools.
#pragma once

#include <memory>

#include "runtime/error.h"
#include "runtime/memory_pool.h"

namespace j2kcuda {

class ResultMemory {
 public:
  explicit ResultMemory(const std::shared_ptr<Device>& device)
      : pinned_(std::make_shared<MemoryPool>(device, MemoryKind::kPinned)),
        ordinary_(std::make_shared<MemoryPool>(nullptr, MemoryKind::kPinned)) {}

  // The bytes go back to their pool when the last owner lets go.
  [[nodiscard]] std::shared_ptr<uint8_t> pinned(size_t bytes) const { return lease(pinned_, bytes); }
  [[nodiscard]] std::shared_ptr<uint8_t> ordinary(size_t bytes) const { return lease(ordinary_, bytes); }

 private:
  static std::shared_ptr<uint8_t> lease(const std::shared_ptr<MemoryPool>& pool, size_t bytes) {
    const MemoryPool::Block block = pool->take(bytes);
    if (block.empty()) fail(StatusCode::kOutOfMemory, "out of host memory for the coded frame");
    return {block.data(), [pool, block](uint8_t*) { pool->give_back(block); }};
  }

  std::shared_ptr<MemoryPool> pinned_;
  std::shared_ptr<MemoryPool> ordinary_;
};

}  // namespace j2kcuda
