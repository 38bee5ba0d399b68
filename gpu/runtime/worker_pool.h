// Threads that run queued tasks in the order given.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace j2kcuda {

// The cores that this process may run on.
int available_cores();

class WorkerPool {
 public:
  explicit WorkerPool(int threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  // Runs what is still queued first.
  ~WorkerPool();

  // A brief task takes about as long as waking a thread. So it may wait behind a few others of its kind.
  enum class Length { kAny, kBrief };
  static constexpr std::chrono::microseconds kLongestBrief{100};
  void post(std::function<void()> task, Length length = Length::kAny);
  // Does the parts on this thread and on a few workers, and returns when all are done. They must not throw.
  void share(size_t parts, const std::function<void(size_t)>& work);
  [[nodiscard]] int threads() const { return static_cast<int>(threads_.size()); }

 private:
  struct Task {
    std::function<void()> run;
    Length length;
  };

  struct Sleeper {
    std::condition_variable wake;
    bool is_woken = false;
  };

  Sleeper& take_sleeper();
  void work(Sleeper& sleeper);
  void watch(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::vector<Sleeper> sleepers_;  // One for each thread.
  std::vector<Sleeper*> asleep_;   // The last is woken first, since its caches are the warmest.
  std::deque<Task> tasks_;
  std::atomic<size_t> queued_ = 0;  // The size of tasks_, for those without the lock.
  size_t watchers_ = 0;
  size_t brief_runners_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace j2kcuda
