// Gathers the frames that are ready, from any stream, into batches and runs them on the device.
//
// Each lane is a thread with a CUDA stream. A free lane launches whatever is waiting, at once, and
// sleeps until that is done. So an idle GPU gets single frames with the least delay, and under load
// frames pile up behind the busy lanes and the batches grow by themselves.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "engine/haste.h"
#include "engine/job.h"
#include "runtime/device.h"

namespace j2kcuda {

class Launcher {
 public:
  Launcher(std::shared_ptr<Device> device, int lanes);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  // The jobs must be staged. Each goes back to its owner from a lane's thread.
  void enqueue(std::span<Job* const> jobs);

  // Has a lane stage a hurried job, so that no second thread must be woken to launch it.
  void prepare(std::function<void()> task);

  Haste& haste() { return haste_; }
  [[nodiscard]] size_t waiting() const;

 private:
  void work();
  uint32_t take_batch(std::vector<Job*>& jobs);

  const std::shared_ptr<Device> device_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job*> ready_;
  std::deque<std::function<void()>> tasks_;
  Haste haste_;
  uint64_t classic_groups_ = 0;  // Waiting or running.
  bool stopping_ = false;
  std::vector<std::jthread> lanes_;
};

}  // namespace j2kcuda
