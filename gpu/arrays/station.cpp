#include "arrays/station.h"

#include <map>

#include "api/interface.h"

namespace j2kcuda::arrays {
namespace {

constexpr std::chrono::seconds kIdleLifetime{3};
constexpr std::align_val_t kHostArrayAlignment{64};

// Never destroyed: arrays may be let go of at any time until the process ends.
struct Stations {
  std::mutex mutex;
  std::map<int, Station*> by_gpu;
};
Stations& stations() {
  static auto* const all = new Stations;
  return *all;
}

// The calls limit what they have in flight, and check the pixels themselves.
Options options_for(int gpu) {
  return {.backend = gpu == kHost ? Backend::kCpu : Backend::kCuda,
          .device_id = std::max(gpu, 0),
          .max_device_memory = SIZE_MAX,
          .max_pixels = limits::kMaxPixels};
}

Memory lease(MemoryPool& pool, MemoryPool::Block block) {
  if (block.empty()) fail(StatusCode::kOutOfMemory, "out of host memory");
  return {block.data(), [&pool, block](uint8_t*) { pool.give_back(block); }};
}

}  // namespace

Station& Station::for_arrays_on(int device) {
  Stations& all = stations();
  const std::lock_guard lock(all.mutex);
  const int gpu = device != kHost ? device : all.by_gpu.contains(0) || !gpu_problem(0) ? 0 : kHost;
  if (const auto found = all.by_gpu.find(gpu); found != all.by_gpu.end()) return *found->second;
  return *all.by_gpu.emplace(gpu, new Station(gpu)).first->second;
}

void Station::stop_all() {
  const std::lock_guard lock(stations().mutex);
  for (const auto& [gpu, station] : stations().by_gpu) station->housekeeper_ = {};
}

Station::Station(int gpu)
    : options_(options_for(gpu)),
      engine_(engine_for(options_)),
      device_memory_(engine_->device(), MemoryKind::kDevice),
      pinned_memory_(engine_->device(), MemoryKind::kPinned),
      ordinary_memory_(nullptr, MemoryKind::kPinned),
      readers_(std::clamp(available_cores() / 2, 2, 8)),
      housekeeper_([this](const std::stop_token& stop) { keep_house(stop); }) {}

void Station::wait_for_others() const {
  if (has_gpu()) engine_->device()->fence_all().reset();
}

Memory Station::array_memory(size_t bytes, int device) {
  if (device == kHost)
    return {new (kHostArrayAlignment) uint8_t[bytes],
            [](uint8_t* data) { ::operator delete[](data, kHostArrayAlignment); }};
  const MemoryPool::Block block = take_device_block(bytes);
  return {block.data(), [this, block](uint8_t*) { drop(block); }};
}

Memory Station::scratch_memory(size_t bytes) { return lease(device_memory_, take_device_block(bytes)); }

Memory Station::file_memory(size_t bytes, bool is_pinned) {
  MemoryPool& pool = is_pinned ? pinned_memory_ : ordinary_memory_;
  return lease(pool, pool.take(bytes));
}

MemoryPool::Block Station::take_device_block(size_t bytes) {
  if (const MemoryPool::Block block = device_memory_.take(bytes); !block.empty()) return block;
  reclaim_dropped();
  if (const MemoryPool::Block block = device_memory_.take(bytes); !block.empty()) return block;
  fail(StatusCode::kOutOfMemory, "out of ", has_gpu() ? "device" : "host", " memory for an array of ", bytes,
       " bytes");
}

void Station::drop(MemoryPool::Block block) {
  const std::lock_guard lock(mutex_);
  dropped_.push_back(block);
  was_used_ = true;
  if (dropped_.size() == 1) wake_.notify_one();
}

// A framework lets go of an array while its kernels may still read it, on streams that we do not know.
void Station::reclaim_dropped() {
  const std::lock_guard one_at_a_time(reclaiming_);
  std::unique_lock lock(mutex_);
  const std::vector<MemoryPool::Block> blocks = std::exchange(dropped_, {});
  lock.unlock();
  if (blocks.empty()) return;
  // A device that can record nothing runs nothing either.
  guarded([&] { wait_for_others(); });
  for (const MemoryPool::Block& block : blocks) device_memory_.give_back(block);
}

void Station::keep_house(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    was_used_ = false;
    const bool has_dropped = wake_.wait_for(lock, stop, kIdleLifetime, [&] { return !dropped_.empty(); });
    const bool is_idle = !was_used_;
    lock.unlock();
    if (stop.stop_requested()) return;
    if (has_dropped) reclaim_dropped();
    if (has_dropped || !is_idle) continue;
    planners_.clear();
    decoders_.clear();
    encoders_.clear();
    job_queues_.clear();
    for (MemoryPool* pool : {&device_memory_, &pinned_memory_, &ordinary_memory_}) pool->trim();
  }
}

}  // namespace j2kcuda::arrays
