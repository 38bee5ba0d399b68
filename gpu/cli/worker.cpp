// transcode --worker, which j2kcuda.farm runs. Requests and answers are fields, each ended by a zero byte.
//
//   At the start  out: "ready".
//   A batch       in: "resume" or "redo"; names below IN; an empty field.
//                 out, for each name: a verdict, the bytes read, the bytes written, and a message.
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "cli/converter.h"
#include "cli/migration/migrate.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

template <class... Fields>
void send(const Fields&... fields) {
  ((std::cout << fields << '\0'), ...);
}

bool receive(std::string& field) { return std::getline(std::cin, field, '\0').good(); }

// Otherwise it would hold the GPU, and write the files that have been given to its successor.
void exit_when_nobody_listens() {
  std::thread([] {
    pollfd output{.fd = STDOUT_FILENO};
    while (poll(&output, 1, -1) <= 0) continue;
    _exit(kExitFailed);
  }).detach();
}

// "refused" is the picture's fault; what "failed" may go well another time.
const char* verdict_on(StatusCode code) {
  switch (code) {
    case StatusCode::kOk: return "written";
    case StatusCode::kDamaged: return "inexact";
    case StatusCode::kInvalid:
    case StatusCode::kUnsupported:
    case StatusCode::kTooLarge: return "refused";
    default: return "failed";
  }
}

// A package that is named by its asset map becomes a folder all the same.
Outcome migrate_below(const std::filesystem::path& name, ConvertArguments arguments, const Options& options) {
  arguments.shows_progress = false;
  const bool is_map = name.stem() == "ASSETMAP";
  const Task task{arguments.input / name, arguments.output / (is_map ? name.parent_path() : name)};
  const Status usage = guarded([&] { check_migration(arguments); });
  return usage.ok() ? migrate(task, arguments, options) : Outcome{usage};
}

void answer(const std::vector<Outcome>& outcomes) {
  // A CUDA context does not recover, so only a new process can go on.
  for (const Outcome& outcome : outcomes) {
    if (outcome.status.code == StatusCode::kDeviceFailure)
      fail(StatusCode::kDeviceFailure, outcome.status.message);
  }
  for (const Outcome& outcome : outcomes) {
    send(outcome.was_done && outcome.status.ok() ? "skipped" : verdict_on(outcome.status.code),
         outcome.input_bytes, outcome.output_bytes,
         outcome.status.ok() ? outcome.note : outcome.status.message);
  }
}

}  // namespace

int run_worker(const ConvertArguments& arguments) {
  if (!is_good_usage([&] { check_arguments(arguments); })) return kExitUsage;
  if (std::error_code ignored; !std::filesystem::is_directory(arguments.input, ignored))
    fail(StatusCode::kBadArgument, "there is no such folder");
  const Options options = choose_backend(arguments, "working");
  Converter converter(arguments, options);
  exit_when_nobody_listens();
  Batches batches(arguments);
  send("ready");
  for (std::string mode; std::cout.flush() && receive(mode);) {
    std::vector<std::filesystem::path> names;
    for (std::string name; receive(name) && !name.empty();) names.emplace_back(name);
    std::vector<std::filesystem::path> pictures;
    std::map<size_t, Outcome> migrated;
    for (size_t i = 0; i < names.size(); ++i) {
      if (is_migratable(arguments.input / names[i])) {
        migrated[i] = migrate_below(names[i], arguments, options);
      } else {
        pictures.push_back(names[i]);
      }
    }
    std::vector<Outcome> outcomes = converter.convert(batches.tasks_for(pictures), mode == "redo", [] {});
    for (const auto& [place, outcome] : migrated) outcomes.insert(outcomes.begin() + place, outcome);
    answer(outcomes);
  }
  return 0;
}

}  // namespace j2kcuda::cli
