#include "cli/converter_pool.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "runtime/worker_pool.h"

namespace j2kcuda::cli {
namespace {

// The GPU needs many pictures in flight, and their threads mostly wait.
constexpr size_t kThreadsForTheGpu = 16;

}  // namespace

ConverterPool::ConverterPool(const ConvertArguments& arguments, const Options& options, size_t most_at_once)
    : arguments_(arguments),
      options_(options),
      thread_count_(
          std::min(most_at_once, options.backend == Backend::kCuda ? kThreadsForTheGpu : available_cores())) {
  share_memory_among(thread_count_);
}

// The old converters go last, so that the engine lives on.
void ConverterPool::share_memory_among(size_t count) {
  if (converters_.size() == count) return;
  Options share = options_;
  share.max_device_memory /= count;
  std::deque<Converter> converters;
  while (converters.size() < count) converters.emplace_back(arguments_, share);
  converters_.swap(converters);
}

// Each thread gets a share of the working memory. A picture that needs more is left until it can have all.
std::vector<Outcome> ConverterPool::convert(std::span<const Task> tasks,
                                            const std::function<void()>& on_finished) {
  std::vector<Outcome> outcomes(tasks.size());
  const auto needs_more = [&](const Outcome& outcome) {
    return thread_count_ > 1 && outcome.status.code == StatusCode::kTooLarge;
  };
  share_memory_among(thread_count_);
  {
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> threads;
    for (Converter& converter : converters_) {
      threads.emplace_back([&] {
        for (size_t i = next++; i < tasks.size(); i = next++) {
          outcomes[i] = converter.convert(tasks[i]);
          if (!needs_more(outcomes[i])) on_finished();
        }
      });
    }
  }
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (!needs_more(outcomes[i])) continue;
    share_memory_among(1);
    outcomes[i] = converters_.front().convert(tasks[i]);
    on_finished();
  }
  return outcomes;
}

}  // namespace j2kcuda::cli
