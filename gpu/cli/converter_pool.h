// Converts many files at a time.
#pragma once

#include <deque>
#include <functional>
#include <span>

#include "cli/converter.h"

namespace j2kcuda::cli {

// It keeps its memory and its hold on the device from one call to the next.
class ConverterPool {
 public:
  // Throws if the backend cannot be had.
  ConverterPool(const ConvertArguments& arguments, const Options& options, size_t most_at_once);

  // Any thread may call `on_finished`, once for each task.
  std::vector<Outcome> convert(std::span<const Task> tasks, const std::function<void()>& on_finished);

 private:
  void share_memory_among(size_t count);

  const ConvertArguments& arguments_;
  const Options options_;
  const size_t thread_count_;
  std::deque<Converter> converters_;
};

}  // namespace j2kcuda::cli
