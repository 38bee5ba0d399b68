#include "cli/destination.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "io/files.h"

namespace j2kcuda::cli {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<dev_t, ino_t>> identity_of(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(std::pair(status.st_dev, status.st_ino))
                                          : std::nullopt;
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  const fs::path below =
      fs::weakly_canonical(path, ignored).lexically_relative(fs::weakly_canonical(folder, ignored));
  return !below.empty() && *below.begin() != "..";
}

// Rendering or copying a file sets this time, even where it keeps an old time of modification.
bool was_touched_after(const fs::path& source, const fs::path& result) {
  struct stat first{};
  struct stat second{};
  return stat(source.c_str(), &first) == 0 && stat(result.c_str(), &second) == 0 &&
         first.st_ctime >= second.st_mtime;
}

// The folders of the sources of those results that the tasks would replace with other pictures. An empty path
// stands for results with no record.
std::set<fs::path> find_earlier_runs(const ConvertArguments& arguments, std::span<const Task> tasks) {
  std::set<fs::path> runs;
  for (const Task& task : tasks) {
    if (std::error_code ignored; !task.problem.empty() || !fs::exists(task.output, ignored)) continue;
    const std::optional<Record> record = read_record(task.output);
    if (!record && arguments.overwrites) runs.emplace();
    const fs::path folder = record ? fs::path(record->source).parent_path() : fs::path();
    if (!record || runs.contains(folder) ||
        (record->source == source_name(task.input) && !was_touched_after(task.input, task.output)))
      continue;
    // The sources may only have moved, or been touched.
    std::string hash;
    guarded([&] { hash = hash_of(read_file(task.input)); });
    if (hash != record->source_hash) runs.insert(folder);
  }
  return runs;
}

std::string without_digits(const fs::path& path) {
  std::string name = path.filename().string();
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

// A result of one of those runs that would stay in a sequence which the tasks write.
std::optional<fs::path> find_leftover(const fs::path& folder, const std::set<fs::path>& runs,
                                      std::span<const Task> tasks) {
  std::set<fs::path> replaced;
  std::set<std::string> sequences;
  for (const Task& task : tasks) {
    replaced.insert(task.output.filename());
    sequences.insert(without_digits(task.output));
  }
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (replaced.contains(entry->path().filename()) || !sequences.contains(without_digits(entry->path())))
      continue;
    const std::optional<Record> record = read_record(entry->path());
    if (runs.contains(record ? fs::path(record->source).parent_path() : fs::path())) return entry->path();
  }
  return std::nullopt;
}

}  // namespace

Existing Existing::at(const fs::path& result, const Record& wanted) {
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(result, ignored))) return {};
  // A writer puts the record in place first, so the result is read first.
  Existing existing{Kind::kUnrecorded};
  if (!fs::is_regular_file(result, ignored) || !guarded([&] { existing.bytes = read_file(result); }).ok())
    return existing;
  const std::optional<Record> record = read_record(result);
  if (!record || record->result_hash != hash_of(existing.bytes)) return existing;
  const bool is_done =
      record->source_hash == wanted.source_hash && record->options == wanted.options && record->is_exact;
  existing.kind = is_done ? Kind::kDone : record->source == wanted.source ? Kind::kOutdated : Kind::kOthers;
  existing.other_source = record->source;
  return existing;
}

void Existing::check_replaceable(const fs::path& result) const {
  if (kind == Kind::kOthers)
    fail(StatusCode::kBadArgument, result.string(), " was made from ", other_source,
         ", and is left alone; --overwrite replaces it");
  if (kind == Kind::kUnrecorded) {
    fail(StatusCode::kBadArgument, result.string(),
         " exists, with no record that it was made from this source and is unchanged, and is left alone; "
         "--verify accepts it if it is right, and --overwrite replaces it");
  }
}

void protect_sources(const ConvertArguments& arguments, std::span<Task> tasks) {
  std::set<std::optional<std::pair<dev_t, ino_t>>> sources;
  for (const Task& task : tasks) sources.insert(identity_of(task.input));
  sources.erase(std::nullopt);
  // A worker of the farm sees only some of the sources, so all of IN is out of bounds unless OUT is a part of
  // it.
  const bool holds_input = lies_in(arguments.input, arguments.output);
  for (Task& task : tasks) {
    if (task.problem.empty() && (sources.contains(identity_of(task.output)) ||
                                 (holds_input && lies_in(task.output, arguments.input))))
      task.problem =
          concat("its result ", task.output.string(), " would replace a source, or lie among them");
  }
}

std::string how_runs_would_mix(const ConvertArguments& arguments, std::span<const Task> tasks) {
  const std::set<fs::path> runs = find_earlier_runs(arguments, tasks);
  if (runs.empty()) return "";
  const fs::path folder = tasks.front().output.parent_path();
  const fs::path own = fs::path(source_name(tasks.front().input)).parent_path();
  for (const fs::path& run : runs) {
    if (run != own && !arguments.overwrites)
      return concat(folder.string(), " holds results from ", run.string(),
                    ", and the two runs would be mixed; choose another OUT");
  }
  const std::optional<fs::path> leftover = find_leftover(folder, runs, tasks);
  if (!leftover) return "";
  return concat(leftover->string(), " would stay from an earlier run, and the two runs would be mixed; ",
                "remove that run's results, or choose another OUT");
}

OutputLock::OutputLock(const ConvertArguments& arguments) {
  std::error_code ignored;
  if (!fs::is_directory(arguments.input, ignored) && !is_sequence(arguments.input)) return;
  fs::create_directories(arguments.output, ignored);
  descriptor_ = open(arguments.output.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A file system without locks still serves one run.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  complain("waiting for another run on ", arguments.output.string());
  flock(descriptor_, LOCK_EX);
}

OutputLock::~OutputLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace j2kcuda::cli
