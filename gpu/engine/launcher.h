// Gathers the jobs that are ready, from any queue, into batches and runs them on the device.
//
// Each launch thread has a CUDA stream. A free one launches whatever is waiting, and sleeps until that is
// done. So an idle GPU gets single frames with the least delay. Under load, frames pile up behind the busy
// threads and the batches grow by themselves.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "engine/job.h"
#include "engine/spin_wait.h"
#include "runtime/device.h"

namespace j2kcuda {

class Launcher {
 public:
  Launcher(std::shared_ptr<Device> device, int threads);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  // The jobs must be staged. Each goes back to its owner from a launch thread.
  void enqueue(std::span<Job* const> jobs);

  // Has a launch thread stage a hurried job, so that no second thread must be woken to launch it.
  void prepare(std::function<void()> task);

  // Counts the jobs that are being planned, and so will soon be ready.
  void note_planning(int change) { planning_ += change; }

  SpinWait& spin_wait() { return spin_wait_; }
  [[nodiscard]] size_t waiting() const;

 private:
  void work();
  [[nodiscard]] bool has_batch() const;
  void take_batch(std::vector<Job*>& jobs);

  const std::shared_ptr<Device> device_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job*> ready_;
  std::deque<std::function<void()>> tasks_;
  SpinWait spin_wait_;
  DeviceLoad load_;
  std::atomic<int> planning_ = 0;
  int running_batches_ = 0;
  std::chrono::steady_clock::time_point gathering_ends_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace j2kcuda
