#include "runtime/worker_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "runtime/brief_locks.h"

namespace j2kcuda {

int available_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

WorkerPool::WorkerPool(int threads) : sleepers_(std::max(threads, 0)) {
  spin_before_sleeping(mutex_);
  asleep_.reserve(sleepers_.size());
  for (Sleeper& sleeper : sleepers_) threads_.emplace_back([this, &sleeper] { work(sleeper); });
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  for (Sleeper& sleeper : sleepers_) sleeper.wake.notify_one();
}

void WorkerPool::post(std::function<void()> task, Length length) {
  std::unique_lock lock(mutex_);
  tasks_.push_back({std::move(task), length});
  queued_ = tasks_.size();
  // This many tasks may wait for each worker that runs a brief task before another worker is woken. The
  // thread that posts brief tasks limits the speed, and waking over half of the workers takes its core away.
  const size_t backlog = length != Length::kBrief ? 0 : 2 * asleep_.size() > sleepers_.size() ? 4 : 32;
  if (asleep_.empty() || tasks_.size() <= watchers_ + backlog * brief_runners_) return;
  Sleeper& sleeper = take_sleeper();
  lock.unlock();
  sleeper.wake.notify_one();
}

// Needs the lock. The caller must notify it.
WorkerPool::Sleeper& WorkerPool::take_sleeper() {
  Sleeper& sleeper = *asleep_.back();
  asleep_.pop_back();
  sleeper.is_woken = true;
  return sleeper;
}

void WorkerPool::share(size_t parts, const std::function<void(size_t)>& work) {
  constexpr size_t kMostHelpers = 4;
  struct Progress {
    std::atomic<size_t> taken = 0;
    std::atomic<size_t> done = 0;
  };
  // A helper that comes too late takes no part, and so never touches `work`.
  const auto progress = std::make_shared<Progress>();
  const auto help = [progress, parts, &work] {
    for (size_t part = 0; (part = progress->taken++) < parts; ++progress->done) work(part);
  };
  for (size_t i = 1; i < std::min({parts, kMostHelpers + 1, threads_.size() + 1}); ++i) post(help);
  help();
  while (progress->done < parts) std::this_thread::yield();
}

// Waking a thread costs the poster several microseconds, which is much of a small frame's time. So a
// worker that runs out of tasks watches for the next for a moment before it sleeps.
void WorkerPool::watch(std::unique_lock<std::mutex>& lock) {
  constexpr size_t kMostWatchers = 2;
  constexpr std::chrono::microseconds kPatience{60};
  if (watchers_ == kMostWatchers) return;
  ++watchers_;
  for (const auto end = std::chrono::steady_clock::now() + kPatience;
       tasks_.empty() && std::chrono::steady_clock::now() < end;) {
    lock.unlock();
    while (queued_ == 0 && std::chrono::steady_clock::now() < end) std::this_thread::yield();
    lock.lock();
  }
  --watchers_;
}

void WorkerPool::work(Sleeper& sleeper) {
  pthread_setname_np(pthread_self(), "j2kcuda-worker");
  std::unique_lock lock(mutex_);
  for (;;) {
    while (tasks_.empty() && !stopping_) {
      sleeper.is_woken = false;
      asleep_.push_back(&sleeper);
      sleeper.wake.wait(lock, [&] { return stopping_ || sleeper.is_woken; });
    }
    if (tasks_.empty()) return;
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    queued_ = tasks_.size();
    const size_t brief = task.length == Length::kBrief ? 1 : 0;
    brief_runners_ += brief;
    lock.unlock();
    const auto began = std::chrono::steady_clock::now();
    task.run();
    const bool overran = brief > 0 && std::chrono::steady_clock::now() - began > 10 * kLongestBrief;
    lock.lock();
    brief_runners_ -= brief;
    // Those that wait behind it are probably no briefer.
    for (size_t waiting = overran ? tasks_.size() : 0; waiting > 1 && !asleep_.empty(); --waiting)
      take_sleeper().wake.notify_one();
    if (tasks_.empty()) watch(lock);
  }
}

}  // namespace j2kcuda
