#include "cli/file_list.h"

#include <algorithm>
#include <map>

#include "cli/destination.h"
#include "cli/printing.h"
#include "io/files.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

namespace fs = std::filesystem;

bool is_input(const ConvertArguments& arguments, const fs::path& path) {
  const FileKind kind = kind_of(path);
  // Hidden files are other programs' notes, such as the ._ twins that macOS leaves.
  if (kind == FileKind::kOther || path.filename().string().starts_with('.')) return false;
  if (kind == FileKind::kJpeg) return kind_of("a." + arguments.extension) != FileKind::kJpeg;
  return (kind == FileKind::kRaw) == arguments.encodes;
}

fs::path name_result(const ConvertArguments& arguments, fs::path path) {
  if (!arguments.extension.empty()) return path.replace_extension(arguments.extension);
  if (kind_of(path) == FileKind::kCodestream)
    return lower_case_extension(path) == ".jhc" ? path.replace_extension(".j2c") : path;
  return path.replace_extension(coder_for(arguments, {}) == Coder::kHt ? ".jph" : ".jp2");
}

void check_output_name(const ConvertArguments& arguments, const fs::path& output) {
  const FileKind kind = kind_of(output);
  if (kind != FileKind::kFile && kind != FileKind::kCodestream &&
      (kind != FileKind::kJpeg || arguments.encodes)) {
    fail(StatusCode::kBadArgument, "a result must end in .jph, .jp2, .j2c, .j2k, .jpc, .jhc",
         arguments.encodes ? "" : " or .jpg", ", not in \"", output.extension().string(), "\"");
  }
  coder_for(arguments, output);
}

Task task_for(const ConvertArguments& arguments, const fs::path& name) {
  return {arguments.input / name, arguments.output / name_result(arguments, name)};
}

// Of all the files in its folder.
std::vector<Task> tasks_beside(const ConvertArguments& arguments, const Task& task) {
  std::vector<Task> tasks;
  std::error_code error;
  for (fs::directory_iterator entry(task.input.parent_path(), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (std::error_code ignored; is_input(arguments, entry->path()) && entry->is_regular_file(ignored))
      tasks.push_back(
          {entry->path(), task.output.parent_path() / name_result(arguments, entry->path().filename())});
  }
  return tasks;
}

void refuse_shared_names(std::vector<Task>& tasks) {
  std::map<fs::path, fs::path> sources;
  for (Task& task : tasks) {
    if (const auto [first, is_new] = sources.emplace(task.output, task.input);
        !is_new && task.problem.empty())
      task.problem = concat("its result would have the same name as that of ", first->second.string());
  }
}

// A folder that cannot be read is a task with a problem, so that it stops no other.
void walk(const ConvertArguments& arguments, const fs::path& below, std::vector<Task>& tasks,
          std::map<std::string, size_t>& others) {
  const fs::path folder = arguments.input / below;
  std::error_code error;
  for (fs::path above = below; !above.empty();) {
    above = above.parent_path();
    if (fs::equivalent(folder, arguments.input / above, error))
      return tasks.push_back({folder, {}, "it is a link to a folder that holds it"});
  }
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path name = below / entry->path().filename();
    std::error_code ignored;
    if (!entry->is_directory(ignored)) {
      // It may stand for a folder on a disk that is not mounted.
      if (!entry->exists(ignored) && !name.filename().string().starts_with('.')) {
        tasks.push_back({entry->path(), {}, "it is a link that leads nowhere"});
        continue;
      }
      if (!is_input(arguments, name)) {
        if (!name.filename().string().starts_with('.')) ++others[lower_case_extension(name)];
        continue;
      }
      tasks.push_back(task_for(arguments, name));
      // Opening a pipe would wait for its writer, and hold up every other file.
      if (entry->is_other(ignored)) tasks.back().problem = "it is no regular file";
    } else if (!fs::equivalent(entry->path(), arguments.output, ignored)) {
      walk(arguments, name, tasks, others);
    }
  }
  if (error) tasks.push_back({folder, {}, "cannot be read: " + error.message()});
}

}  // namespace

FileKind kind_of(const fs::path& path) {
  static const std::map<std::string, FileKind> kinds = {
      {".png", FileKind::kRaw},        {".ppm", FileKind::kRaw},        {".pgm", FileKind::kRaw},
      {".pnm", FileKind::kRaw},        {".jpg", FileKind::kJpeg},       {".jpeg", FileKind::kJpeg},
      {".jp2", FileKind::kFile},       {".jph", FileKind::kFile},       {".jpx", FileKind::kFile},
      {".jpf", FileKind::kFile},       {".j2c", FileKind::kCodestream}, {".j2k", FileKind::kCodestream},
      {".jpc", FileKind::kCodestream}, {".jhc", FileKind::kCodestream}};
  const auto found = kinds.find(lower_case_extension(path));
  return found != kinds.end() ? found->second : FileKind::kOther;
}

Coder coder_for(const ConvertArguments& arguments, const fs::path& output) {
  const std::string extension = lower_case_extension(output);
  const Coder named = extension == ".jph" || extension == ".jhc" ? Coder::kHt
                      : extension == ".jp2"                      ? Coder::kClassic
                                                                 : Coder::kAuto;
  const Coder asked = arguments.coding.coder;
  if (asked != Coder::kAuto && named != Coder::kAuto && asked != named)
    fail(StatusCode::kBadArgument, "a ", extension, " file holds ", named == Coder::kHt ? "HT" : "classic",
         " blocks; change --coder or the extension");
  if (asked != Coder::kAuto || named != Coder::kAuto) return asked != Coder::kAuto ? asked : named;
  return !arguments.encodes || arguments.coding.profile == Profile::kImfHt ? Coder::kHt : Coder::kClassic;
}

bool is_good_usage(const std::function<void()>& check) {
  const Status usage = guarded(check);
  if (!usage.ok()) complain(usage.message);
  return usage.ok();
}

void check_arguments(const ConvertArguments& arguments) {
  std::error_code ignored;
  if (!arguments.extension.empty()) check_output_name(arguments, "a." + arguments.extension);
  if (fs::equivalent(arguments.input, arguments.output, ignored))
    fail(StatusCode::kBadArgument, "IN and OUT are the same; nothing is converted in place");
  if (fs::is_directory(arguments.input, ignored) && fs::exists(arguments.output, ignored) &&
      !fs::is_directory(arguments.output, ignored))
    fail(StatusCode::kBadArgument, "IN is a folder, so OUT must be one");
}

std::vector<Task> Batches::tasks_for(std::span<const fs::path> names) {
  std::vector<Task> tasks;
  for (const fs::path& name : names) tasks.push_back(task_for(arguments_, name));
  check(tasks);
  return tasks;
}

void Batches::check(std::vector<Task>& tasks) {
  refuse_shared_names(tasks);
  protect_sources(arguments_, tasks);
  for (Task& task : tasks) {
    if (!task.problem.empty()) continue;
    const auto [verdict, is_new] = mixtures_.try_emplace(task.output.parent_path());
    if (is_new) verdict->second = how_runs_would_mix(arguments_, tasks_beside(arguments_, task));
    task.problem = verdict->second;
  }
}

std::vector<Task> list_tasks(const ConvertArguments& arguments) {
  std::error_code ignored;
  if (std::error_code error; !fs::exists(fs::status(arguments.input, error)))
    return {{arguments.input, {}, "cannot be read: " + error.message()}};
  if (!fs::is_directory(arguments.input, ignored)) {
    const bool into_folder = fs::is_directory(arguments.output, ignored) || !arguments.output.has_filename();
    const fs::path output = into_folder
                                ? arguments.output / name_result(arguments, arguments.input.filename())
                                : arguments.output;
    check_output_name(arguments, output);
    std::vector<Task> one{{arguments.input, output}};
    protect_sources(arguments, one);
    return one;
  }
  std::vector<Task> tasks;
  std::map<std::string, size_t> others;
  walk(arguments, {}, tasks, others);
  for (const auto& [extension, count] : others)
    complain("not converted, since this command does not look for them: ", count, " named *", extension);
  std::ranges::sort(tasks, {}, &Task::input);
  Batches(arguments).check(tasks);
  return tasks;
}

}  // namespace j2kcuda::cli
