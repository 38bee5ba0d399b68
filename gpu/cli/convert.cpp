// The transcode and encode subcommands: many files at a time, and an account of them at the end.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <thread>

#include "cli/converter.h"
#include "cli/progress.h"
#include "runtime/error.h"
#include "runtime/worker_pool.h"

namespace j2kcuda::cli {
namespace {

// The GPU needs many pictures in flight, and their threads mostly wait.
constexpr size_t kThreadsForTheGpu = 16;

// Each thread gets a share of the working memory. A picture that needs more is left until it can have all.
std::vector<Outcome> convert_all(const ConvertArguments& arguments, const Options& options,
                                 std::span<const Task> tasks) {
  const size_t count =
      std::min(tasks.size(), options.backend == Backend::kCuda ? kThreadsForTheGpu : available_cores());
  std::vector<Outcome> outcomes(tasks.size());
  ProgressBar bar(tasks.size(), arguments.shows_progress.value_or(isatty(STDERR_FILENO) != 0));
  const auto needs_more = [&](const Outcome& outcome) {
    return count > 1 && outcome.status.code == StatusCode::kTooLarge;
  };
  {
    Options share = options;
    share.max_device_memory /= std::max<size_t>(count, 1);
    std::deque<Converter> converters;
    while (converters.size() < count) converters.emplace_back(arguments, share);
    std::atomic<size_t> next = 0;
    std::vector<std::jthread> threads;
    for (Converter& converter : converters) {
      threads.emplace_back([&] {
        for (size_t i = next++; i < tasks.size(); i = next++) {
          outcomes[i] = converter.convert(tasks[i]);
          if (!needs_more(outcomes[i])) bar.advance();
        }
      });
    }
  }
  std::optional<Converter> alone;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (!needs_more(outcomes[i])) continue;
    if (!alone) alone.emplace(arguments, options);
    outcomes[i] = alone->convert(tasks[i]);
    bar.advance();
  }
  return outcomes;
}

// Returns how many there are.
template <class Describe>
size_t list(std::span<const Task> tasks, std::span<const Outcome> outcomes, const char* heading,
            Describe describe) {
  size_t count = 0;
  for (size_t i = 0; i < tasks.size(); ++i) {
    const std::string text = describe(outcomes[i]);
    if (text.empty()) continue;
    if (count++ == 0) complain(heading, ":");
    print_line(std::cerr, "  ", tasks[i].input.string(), ": ", text);
  }
  return count;
}

int give_account(std::span<const Task> tasks, std::span<const Outcome> outcomes, size_t skipped) {
  list(tasks, outcomes, "notes", [](const Outcome& o) { return o.status.has_picture() ? o.note : ""; });
  const size_t inexact = list(tasks, outcomes, "written, but not exactly", [](const Outcome& o) {
    return o.status.has_picture() ? o.status.message : "";
  });
  const size_t failed = list(tasks, outcomes, "failed",
                             [](const Outcome& o) { return o.status.has_picture() ? "" : o.status.message; });
  Outcome total;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.status.has_picture()) continue;
    total.input_bytes += outcome.input_bytes;
    total.output_bytes += outcome.output_bytes;
    if (outcome.psnr) total.psnr = std::min(*outcome.psnr, total.psnr.value_or(INFINITY));
  }
  std::cout << tasks.size() - failed << " written, " << skipped << " skipped as done, " << failed
            << " failed";
  if (total.input_bytes > 0) std::cout << "; " << total.input_bytes << " bytes became " << total.output_bytes;
  if (total.psnr)
    std::cout << "; verified: "
              << (std::isinf(*total.psnr) ? "the same samples"
                                          : concat(std::floor(*total.psnr * 10) / 10, " dB or more"));
  std::cout << "\n";
  return failed > 0 ? kExitFailed : inexact > 0 ? kExitDamaged : 0;
}

}  // namespace

int run_convert(const ConvertArguments& arguments) {
  std::vector<Task> tasks;
  if (const Status usage = guarded([&] { tasks = list_tasks(arguments); }); !usage.ok()) {
    complain(usage.message);
    return kExitUsage;
  }
  if (tasks.empty()) fail(StatusCode::kBadArgument, "it holds no file that this command reads");
  const size_t skipped = arguments.overwrites ? 0 : std::erase_if(tasks, is_done);
  const Options options = tasks.empty() ? arguments.options : choose_backend(arguments, "working");
  return give_account(tasks, convert_all(arguments, options, tasks), skipped);
}

}  // namespace j2kcuda::cli
