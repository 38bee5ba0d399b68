#include "runtime/memory_pool.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "runtime/brief_locks.h"
#include "runtime/error.h"
#include "runtime/geometry.h"

namespace j2kcuda {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kSmallestBlock = size_t{1} << 16;
constexpr size_t kHostAlignment = 256;
// So many are kept while their size is in use: a live stream needs them again after each hiccup.
constexpr ptrdiff_t kSpareBlocks = 4;

// Compressed sizes differ from frame to frame; the headroom lets the next frames reuse the block.
size_t size_class(size_t bytes) {
  return std::max(round_up(bytes, std::max<size_t>(std::bit_floor(bytes) / 8, 1)), kSmallestBlock);
}

}  // namespace

void check_memory_cap(size_t bytes, size_t cap) {
  if (bytes <= cap) return;
  fail(StatusCode::kTooLarge, "the picture needs at least ", round_up(bytes, kMebibyte) / kMebibyte,
       " MiB of working memory, but max-device-memory allows ", cap / kMebibyte, " MiB");
}

MemoryPool::MemoryPool(std::shared_ptr<Device> device, MemoryKind kind, size_t cap,
                       std::chrono::seconds idle_lifetime)
    : device_(std::move(device)), kind_(kind), cap_(cap), idle_lifetime_(idle_lifetime) {
  spin_before_sleeping(mutex_);
}

MemoryPool::~MemoryPool() { release(evict(0)); }

MemoryPool::Block MemoryPool::take(size_t bytes, size_t pictures) {
  check_memory_cap(bytes / pictures, cap_);
  std::unique_lock lock(mutex_);
  if (const Block block = take_idle(bytes); !block.empty()) return block;
  const size_t size = std::max(std::min(size_class(bytes), cap_), bytes);
  const bool is_first = used_bytes_ == 0;
  if (!is_first && size > room()) return {};

  // The bytes count as used from here, so that the slow calls need no lock.
  used_bytes_ += size;
  std::vector<Block> evicted = evict(room());
  lock.unlock();
  release(evicted);
  if (!is_first && would_crowd_out_others(size)) {
    lock.lock();
    // If the other blocks have come back meanwhile, nothing would end the caller's wait.
    if (used_bytes_ > size) {
      used_bytes_ -= size;
      return take_idle(bytes);
    }
    lock.unlock();
  }
  uint8_t* memory = nullptr;
  Status failure = guarded([&] { memory = allocate(size); });
  if (memory == nullptr && failure.ok()) {
    lock.lock();
    evicted = evict(0);
    lock.unlock();
    release(evicted);
    failure = guarded([&] { memory = allocate(size); });
  }
  lock.lock();
  if (memory != nullptr) {
    ++allocations_;
    return {memory, size};
  }
  used_bytes_ -= size;
  if (!failure.ok()) throw Error(failure.code, failure.message);
  if (const Block block = take_idle(bytes); !block.empty() || used_bytes_ > 0) return block;
  fail(StatusCode::kOutOfMemory, "out of ", device_ && kind_ == MemoryKind::kDevice ? "device" : "host",
       " memory: ", round_up(size, kMebibyte) / kMebibyte, " MiB could not be had");
}

void MemoryPool::give_back(Block block) {
  if (block.empty()) return;
  std::unique_lock lock(mutex_);
  used_bytes_ -= block.size();
  idle_bytes_ += block.size();
  idle_.push_back({block, Clock::now()});
  const std::vector<Block> evicted = evict(room());
  lock.unlock();
  release(evicted);
}

void MemoryPool::trim() {
  std::unique_lock lock(mutex_);
  const std::vector<Block> evicted = evict(0);
  lock.unlock();
  release(evicted);
}

size_t MemoryPool::held_bytes() const {
  const std::lock_guard lock(mutex_);
  return used_bytes_ + idle_bytes_;
}

uint64_t MemoryPool::allocations() const {
  const std::lock_guard lock(mutex_);
  return allocations_;
}

// Whether so many more bytes would leave too little of the device for another element's first block. Pools
// with no cap are exempt, since they hold results and their callers cannot wait.
bool MemoryPool::would_crowd_out_others(size_t bytes) const {
  constexpr size_t kReserve = size_t{1} << 30;
  return device_ && kind_ == MemoryKind::kDevice && cap_ != SIZE_MAX &&
         device_->free_bytes() < bytes + kReserve;
}

// The most recently used block that fits without wasting more than half of it.
MemoryPool::Block MemoryPool::take_idle(size_t bytes) {
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& idle) {
    return idle.block.size() >= bytes && idle.block.size() <= 2 * std::max(bytes, kMebibyte);
  });
  if (found == idle_.rend()) return {};
  const Block block = found->block;
  idle_.erase(std::next(found).base());
  idle_bytes_ -= block.size();
  used_bytes_ += block.size();
  return block;
}

// Removes the stale idle blocks, and as many more as it takes to keep at most the given bytes idle.
std::vector<MemoryPool::Block> MemoryPool::evict(size_t keep_at_most) {
  std::vector<Block> evicted;
  const Clock::time_point stale = Clock::now() - idle_lifetime_;
  auto end = idle_.begin();
  const auto is_spare = [&] {
    return idle_.end() - end <= kSpareBlocks && end->block.size() <= 2 * idle_.back().block.size();
  };
  for (; end != idle_.end() && (idle_bytes_ > keep_at_most || (end->since < stale && !is_spare())); ++end) {
    evicted.push_back(end->block);
    idle_bytes_ -= end->block.size();
  }
  idle_.erase(idle_.begin(), end);
  return evicted;
}

uint8_t* MemoryPool::allocate(size_t bytes) {
  return static_cast<uint8_t*>(device_ ? device_->allocate(kind_, bytes)
                                       : std::aligned_alloc(kHostAlignment, round_up(bytes, kHostAlignment)));
}

void MemoryPool::release(std::span<const Block> blocks) {
  for (const Block& block : blocks) device_ ? device_->release(kind_, block.data()) : std::free(block.data());
}

}  // namespace j2kcuda
