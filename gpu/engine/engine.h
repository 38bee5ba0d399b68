// The threads that all job queues of one CUDA context, or of the CPU backend, share.
#pragma once

#include <memory>
#include <optional>

#include "engine/launcher.h"
#include "runtime/device.h"
#include "runtime/worker_pool.h"

namespace j2kcuda {

class Engine {
 public:
  // As many as the driver has hardware queues by default (CUDA_DEVICE_MAX_CONNECTIONS).
  static constexpr int kLaunchThreads = 8;

  // The process's engine for a context, or with null for the CPU backend. It lives while it is used.
  // A new one works on `device`, if that is given.
  static std::shared_ptr<Engine> shared(CudaContext context, std::shared_ptr<Device> device = nullptr);

  // Without a device the workers run the stages themselves.
  explicit Engine(std::shared_ptr<Device> device, int launch_threads = kLaunchThreads,
                  std::chrono::milliseconds longest_gathering = std::chrono::milliseconds(2));

  [[nodiscard]] const std::shared_ptr<Device>& device() const { return device_; }
  WorkerPool& workers() { return workers_; }
  Launcher& launcher() { return launcher_; }

 private:
  std::shared_ptr<Device> device_;
  Launcher launcher_;
  WorkerPool workers_;
};

}  // namespace j2kcuda
