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

void answer(Converter& converter, const std::vector<Task>& tasks, bool redoes) {
  const std::vector<Outcome> outcomes = converter.convert(tasks, redoes, [] {});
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
  Converter converter(arguments, choose_backend(arguments, "working"));
  exit_when_nobody_listens();
  Batches batches(arguments);
  send("ready");
  for (std::string mode; std::cout.flush() && receive(mode);) {
    std::vector<std::filesystem::path> names;
    for (std::string name; receive(name) && !name.empty();) names.emplace_back(name);
    answer(converter, batches.tasks_for(names), mode == "redo");
  }
  return 0;
}

}  // namespace j2kcuda::cli
