// Reads that run on several threads ahead of their use. One thread copies from the page cache more slowly
// than a GPU decodes, and a disk is fastest with many requests at once.
#pragma once

#include <algorithm>
#include <deque>
#include <future>
#include <memory>
#include <optional>

#include "runtime/worker_pool.h"

namespace j2kcuda {

// For one thread at a time. Results are taken in the order in which their reads were ordered.
template <class Result>
class ReadQueue {
 public:
  // With no threads, a read is done when it is ordered.
  ReadQueue(int threads, size_t most_ahead) : most_ahead_(most_ahead), readers_(threads) {}

  // Reads that have not begun are never done.
  void clear() {
    pending_.clear();
    pending_bytes_ = taken_ = 0;
  }

  // `bytes` is about what its result will hold.
  template <class Read>
  void order(uint64_t bytes, Read read) {
    const auto task = std::make_shared<std::packaged_task<Result()>>(std::move(read));
    pending_.push_back({task, task->get_future(), bytes});
    pending_bytes_ += bytes;
    if (readers_.threads() == 0) return (*task)();
    readers_.post([wanted = std::weak_ptr(task)] {
      if (const auto still_wanted = wanted.lock()) (*still_wanted)();
    });
  }

  // `order_next` orders one more read, or returns false at the end. Nothing comes after the last result.
  template <class OrderNext>
  std::optional<Result> take(OrderNext order_next) {
    constexpr uint64_t kMostBytes = uint64_t{256} << 20;
    // The lead grows from one, so that a seek for a single frame reads little else.
    const size_t lead = 1 + std::min(taken_++, most_ahead_);
    // Waking a thread costs much of a small frame's time, so a long lead is made up in bursts.
    if (pending_.size() < lead - lead / 4) {
      while (pending_.size() < lead && pending_bytes_ < kMostBytes && order_next()) continue;
    }
    if (pending_.empty()) return std::nullopt;
    Pending first = std::move(pending_.front());
    pending_.pop_front();
    pending_bytes_ -= first.bytes;
    return first.result.get();
  }

 private:
  struct Pending {
    std::shared_ptr<std::packaged_task<Result()>> task;
    std::future<Result> result;
    uint64_t bytes;
  };

  const size_t most_ahead_;
  size_t taken_ = 0;  // Since it was cleared.
  uint64_t pending_bytes_ = 0;
  WorkerPool readers_;  // It outlives the reads, and so ends with only those that have begun.
  std::deque<Pending> pending_;
};

}  // namespace j2kcuda
