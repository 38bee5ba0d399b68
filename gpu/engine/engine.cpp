#include "engine/engine.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace j2kcuda {
namespace {

// Beside a GPU the workers only parse and copy, and leave a core for the threads that feed and drain them.
int worker_count(bool has_device) {
  const int cores = available_cores();
  return has_device ? std::clamp(cores - 1, 2, 12) : cores;
}

}  // namespace

std::shared_ptr<Engine> Engine::shared(CudaContext context, std::shared_ptr<Device> device) {
  static std::mutex mutex;
  static std::map<CudaContext, std::weak_ptr<Engine>> engines;
  const std::lock_guard lock(mutex);
  std::erase_if(engines, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Engine> engine = engines[context].lock();
  if (engine) return engine;
  if (!device && context != nullptr) device = open_device(context);
  engines[context] = engine = std::make_shared<Engine>(std::move(device));
  return engine;
}

Engine::Engine(std::shared_ptr<Device> device, int launch_threads,
               std::chrono::milliseconds longest_gathering)
    : device_(std::move(device)),
      launcher_(device_, device_ ? launch_threads : 0, longest_gathering),
      workers_(worker_count(device_ != nullptr)) {}

}  // namespace j2kcuda
