// Recycles large allocations, so that a running stream makes none.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/device.h"

namespace j2kcuda {

// Throws kTooLarge if the bytes exceed the cap.
void check_memory_cap(size_t bytes, size_t cap);

class MemoryPool {
 public:
  using Block = std::span<uint8_t>;

  // Without a device the pool hands out ordinary host memory. It never holds more than `cap` bytes,
  // in use and idle together. Freeing device memory stalls the device, so a block must be clearly out of use
  // first.
  MemoryPool(std::shared_ptr<Device> device, MemoryKind kind, size_t cap = SIZE_MAX,
             std::chrono::seconds idle_lifetime = std::chrono::seconds(5));
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  // Returns an empty block if the request can be met only after others are given back. Throws if it
  // cannot be met at all. A block for several pictures may have the cap for each, if it is the only one.
  Block take(size_t bytes, size_t pictures = 1);
  void give_back(Block block);
  // Frees the idle blocks.
  void trim();

  [[nodiscard]] size_t held_bytes() const;
  [[nodiscard]] uint64_t allocations() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Idle {
    Block block;
    Clock::time_point since;
  };

  [[nodiscard]] bool would_crowd_out_others(size_t bytes) const;
  [[nodiscard]] size_t room() const { return cap_ - std::min(cap_, used_bytes_); }
  Block take_idle(size_t bytes);
  std::vector<Block> evict(size_t keep_at_most);
  uint8_t* allocate(size_t bytes);
  void release(std::span<const Block> blocks);

  const std::shared_ptr<Device> device_;
  const MemoryKind kind_;
  const size_t cap_;
  const std::chrono::seconds idle_lifetime_;
  mutable std::mutex mutex_;
  std::vector<Idle> idle_;  // Longest idle first.
  size_t used_bytes_ = 0;
  size_t idle_bytes_ = 0;
  uint64_t allocations_ = 0;
};

}  // namespace j2kcuda
