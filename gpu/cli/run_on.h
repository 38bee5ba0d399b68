// Work on a pool whose end, or failure, the caller waits for.
#pragma once

#include <future>

#include "runtime/worker_pool.h"

namespace j2kcuda::cli {

inline std::future<void> run_on(WorkerPool& pool, std::function<void()> work) {
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  std::future<void> done = task->get_future();
  pool.post([task] { (*task)(); });
  return done;
}

}  // namespace j2kcuda::cli
