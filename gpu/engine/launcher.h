// Gathers the jobs that are ready, from any queue, into batches and runs them on the device.
//
// Each launch thread has a CUDA stream. A free one launches what is waiting, and sleeps until that is done.
// So an idle GPU gets single frames with the least delay. Under load, frames pile up behind the busy threads
// and the batches grow by themselves. Only in a burst does a free thread wait a moment for more.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <typeindex>
#include <vector>

#include "engine/job.h"
#include "engine/spin_wait.h"
#include "runtime/device.h"

namespace j2kcuda {

class Launcher {
 public:
  // A ready job waits at most `longest_gathering` for others to join it.
  Launcher(std::shared_ptr<Device> device, int threads, std::chrono::milliseconds longest_gathering);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  // The jobs must be staged. Each goes back to its owner from a launch thread.
  void enqueue(std::span<Job* const> jobs);

  // Has a launch thread stage a hurried job, so that no second thread must be woken to launch it.
  void prepare(std::function<void()> task);

  // How many jobs of this kind are being planned. Queues keep the count, and it lives as long as the
  // launcher.
  std::atomic<int>& planning_count(const std::type_info& kind);

  SpinWait& spin_wait() { return spin_wait_; }
  [[nodiscard]] size_t waiting() const;

 private:
  void work();
  [[nodiscard]] bool has_batch() const;
  void take_batch(std::vector<Job*>& jobs);

  const std::shared_ptr<Device> device_;
  const std::chrono::milliseconds longest_gathering_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job*> ready_;
  std::deque<std::function<void()>> tasks_;
  SpinWait spin_wait_;
  DeviceLoad load_;
  std::map<std::type_index, std::atomic<int>> planning_;
  int running_batches_ = 0;
  std::chrono::steady_clock::time_point gathering_ends_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace j2kcuda
