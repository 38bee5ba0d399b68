// The transcode and encode subcommands: many files at a time, and an account of them at the end.
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "cli/converter.h"
#include "cli/destination.h"
#include "cli/migration/migrate.h"
#include "cli/progress.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

std::vector<Outcome> convert_all(const ConvertArguments& arguments, std::span<const Task> tasks) {
  Converter converter(arguments, choose_backend(arguments, "working"));
  ProgressBar bar(tasks.size(), arguments.shows_progress.value_or(isatty(STDERR_FILENO) != 0));
  return converter.convert(tasks, false, [&bar] { bar.advance(); });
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

int give_account(std::span<const Task> tasks, std::span<const Outcome> outcomes) {
  list(tasks, outcomes, "notes", [](const Outcome& o) { return o.status.has_picture() ? o.note : ""; });
  const size_t inexact = list(tasks, outcomes, "written, but not exactly", [](const Outcome& o) {
    return o.status.has_picture() ? o.status.message : "";
  });
  const size_t failed = list(tasks, outcomes, "failed",
                             [](const Outcome& o) { return o.status.has_picture() ? "" : o.status.message; });
  Outcome total;
  size_t skipped = 0;
  for (const Outcome& outcome : outcomes) {
    if (!outcome.status.has_picture()) continue;
    skipped += outcome.was_done ? 1 : 0;
    total.input_bytes += outcome.was_done ? 0 : outcome.input_bytes;
    total.output_bytes += outcome.was_done ? 0 : outcome.output_bytes;
    if (outcome.psnr) total.psnr = std::min(*outcome.psnr, total.psnr.value_or(INFINITY));
  }
  std::cout << tasks.size() - failed - skipped << " written, " << skipped << " skipped as done, " << failed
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
  if (!arguments.encodes && is_migratable(arguments.input)) {
    if (!is_good_usage([&] { check_migration(arguments); })) return kExitUsage;
    tasks = {{arguments.input, arguments.output}};
    return give_account(tasks,
                        std::array{migrate(tasks[0], arguments, choose_backend(arguments, "working"))});
  }
  if (!is_good_usage([&] { check_arguments(arguments); })) return kExitUsage;
  const OutputLock lock(arguments);
  if (!is_good_usage([&] { tasks = list_tasks(arguments); })) return kExitUsage;
  if (tasks.empty()) fail(StatusCode::kBadArgument, "it holds no file that this command reads");
  return give_account(tasks, convert_all(arguments, tasks));
}

}  // namespace j2kcuda::cli
