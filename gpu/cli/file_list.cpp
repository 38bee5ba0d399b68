#include "cli/file_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/destination.h"
#include "cli/printing.h"
#include "io/files.h"
#include "io/natural_order.h"
#include "io/sequence.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

namespace fs = std::filesystem;

bool is_input(const ConvertArguments& arguments, const fs::path& path) {
  const FileKind kind = kind_of(path);
  if (kind == FileKind::kOther || is_hidden(path)) return false;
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
  for (fs::directory_iterator entry(task.input.has_parent_path() ? task.input.parent_path() : ".", error);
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
      if (!entry->exists(ignored) && !is_hidden(name)) {
        tasks.push_back({entry->path(), {}, "it is a link that leads nowhere"});
        continue;
      }
      if (!is_input(arguments, name)) {
        if (!is_hidden(name)) ++others[lower_case_extension(name)];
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

// OUT gets the structure below the folder that holds them all. A file that is listed twice is converted once.
std::vector<Task> tasks_of(const ConvertArguments& arguments, const Sequence& sequence) {
  const fs::path folder = sequence.folder();
  std::vector<Task> tasks;
  std::set<fs::path> known;
  for (uint64_t index = 0; index < sequence.size();) {
    const fs::path input = sequence.name(index);
    const fs::path below = fs::absolute(input).lexically_normal().lexically_relative(folder);
    const Sequence::Span gap = sequence.gap_at(index);
    index = std::max(index + 1, gap.end);
    if (!known.insert(below).second) continue;
    std::error_code ignored;
    const std::string problem = gap.size() > 0                 ? sequence.describe_gap(gap)
                                : fs::is_other(input, ignored) ? "it is no regular file"
                                                               : "";
    tasks.push_back({input, arguments.output / name_result(arguments, below), problem});
  }
  return tasks;
}

// Whether the name is one that cameras give. Deleted photos leave gaps in those numbers, which are no error.
bool is_from_camera(const fs::path& path) {
  const std::string name = path.filename();
  return name.starts_with("IMG_") || name.starts_with("DSC") || name.starts_with("_DSC");
}

// Each gap in a folder whose files look like one sequence becomes a task that fails.
void add_gaps(std::vector<Task>& tasks) {
  std::map<fs::path, std::vector<std::string>> folders;
  for (const Task& task : tasks) {
    if (!is_from_camera(task.input)) folders[task.input.parent_path()].push_back(task.input);
  }
  for (auto& [folder, names] : folders) {
    const Sequence sequence = Sequence::of_folder(std::move(names));
    for (const Sequence::Span gap : sequence.gaps()) {
      tasks.push_back({sequence.name(gap.begin),
                       {},
                       sequence.describe_gap(gap) + "; if its folder holds no sequence, give --allow-gaps"});
    }
  }
}

}  // namespace

bool is_sequence(const fs::path& input) {
  const std::string extension = lower_case_extension(input);
  std::error_code ignored;
  return Sequence::is_pattern(input) ||
         ((extension == ".txt" || extension == ".lst" || extension == ".list") &&
          !fs::is_directory(input, ignored));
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
  if (is_sequence(arguments.input) && !fs::is_directory(arguments.output, ignored) &&
      (fs::exists(arguments.output, ignored) || kind_of(arguments.output) != FileKind::kOther))
    fail(StatusCode::kBadArgument, "IN names a sequence, so OUT must be a folder");
  if (arguments.numbers != NumberRange() && !Sequence::is_pattern(arguments.input))
    fail(StatusCode::kBadArgument,
         "--first-number and --last-number are for a pattern, such as shot/%04d.j2c");
}

std::vector<Task> Batches::tasks_for(std::span<const fs::path> names) {
  std::vector<Task> tasks;
  for (const fs::path& name : names) {
    Task& task = tasks.emplace_back(task_for(arguments_, name));
    std::error_code ignored;
    task.is_pipe = fs::is_other(task.input, ignored);
  }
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
  if (is_sequence(arguments.input)) {
    std::vector<Task> tasks;
    const Status listed =
        guarded([&] { tasks = tasks_of(arguments, Sequence(arguments.input, arguments.numbers)); });
    if (!listed.ok()) return {{arguments.input, {}, listed.message}};
    Batches(arguments).check(tasks);
    return tasks;
  }
  if (std::error_code error; !fs::exists(fs::status(arguments.input, error)))
    return {{arguments.input, {}, "cannot be read: " + error.message()}};
  if (!fs::is_directory(arguments.input, ignored)) {
    const bool into_folder = fs::is_directory(arguments.output, ignored) || !arguments.output.has_filename();
    const fs::path output = into_folder
                                ? arguments.output / name_result(arguments, arguments.input.filename())
                                : arguments.output;
    check_output_name(arguments, output);
    std::vector<Task> one{{arguments.input, output, "", fs::is_other(arguments.input, ignored)}};
    protect_sources(arguments, one);
    return one;
  }
  std::vector<Task> tasks;
  std::map<std::string, size_t> others;
  walk(arguments, {}, tasks, others);
  for (const auto& [extension, count] : others)
    complain("not converted, since this command does not look for them: ", count, " named *", extension);
  if (!arguments.allows_gaps) add_gaps(tasks);
  std::ranges::sort(tasks, comes_naturally_before,
                    [](const Task& task) { return std::string_view(task.input.native()); });
  Batches(arguments).check(tasks);
  return tasks;
}

}  // namespace j2kcuda::cli
