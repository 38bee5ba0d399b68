#include "cli/destination.h"

#include <sys/stat.h>

#include <map>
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

// The folder of the sources whose results have names that these tasks want, if there is one.
std::optional<fs::path> find_other_run(const std::vector<Task*>& tasks) {
  for (const Task* task : tasks) {
    const std::optional<Record> record = read_record(task->output);
    std::error_code ignored;
    if (!record || !fs::exists(task->output, ignored)) continue;
    const fs::path folder = fs::path(record->source).parent_path();
    if (folder == fs::path(source_name(task->input)).parent_path()) continue;
    // The sources may only have moved.
    std::string hash;
    guarded([&] { hash = hash_of(read_file(task->input)); });
    if (hash != record->source_hash) return folder;
  }
  return std::nullopt;
}

// Whether the folder has results from `sources` that the tasks would not replace.
bool has_leftovers(const fs::path& folder, const fs::path& sources, const std::vector<Task*>& tasks) {
  std::set<fs::path> replaced;
  for (const Task* task : tasks) replaced.insert(task->output.filename());
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::optional<Record> record =
        replaced.contains(entry->path().filename()) ? std::nullopt : read_record(entry->path());
    if (record && fs::path(record->source).parent_path() == sources) return true;
  }
  return false;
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
         " exists, with no record that it was made from this source, and is left alone; "
         "--verify accepts it if it is right, and --overwrite replaces it");
  }
}

void protect_destinations(const ConvertArguments& arguments, std::span<Task> tasks) {
  protect_sources(arguments, tasks);
  if (std::error_code ignored; !fs::is_directory(arguments.input, ignored)) return;
  std::map<fs::path, std::vector<Task*>> folders;
  for (Task& task : tasks) {
    if (task.problem.empty()) folders[task.output.parent_path()].push_back(&task);
  }
  for (const auto& [folder, own] : folders) {
    const std::optional<fs::path> other = find_other_run(own);
    if (!other || (arguments.overwrites && !has_leftovers(folder, *other, own))) continue;
    for (Task* task : own) {
      task->problem = concat(folder.string(), " holds results from ", other->string(),
                             ", and the two runs would be mixed; choose another OUT");
    }
  }
}

}  // namespace j2kcuda::cli
