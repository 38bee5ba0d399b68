// Which files a conversion reads, and what their results are called.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "io/file_kind.h"

namespace j2kcuda::cli {

// The one that the arguments or the extension ask for, or else the command's default. Throws
// kBadArgument if they contradict each other.
Coder coder_for(const ConvertArguments& arguments, const std::filesystem::path& output);

struct Task {
  std::filesystem::path input;
  std::filesystem::path output;
  std::string problem;   // Why it cannot be done, if that is known from the names alone.
  bool is_pipe = false;  // Whether the input is a pipe, whose size is known only once it has been read.
};

// Whether IN is a numbered pattern or a list. Throws kBadArgument for a malformed pattern.
bool is_sequence(const std::filesystem::path& input);

// Says on the standard error stream what `check` has thrown, if anything.
bool is_good_usage(const std::function<void()>& check);

// Throws kBadArgument if the options, IN and OUT do not go together.
void check_arguments(const ConvertArguments& arguments);

// Files below the folder IN, some at a time. Whether runs would be mixed is judged once for each whole
// folder.
class Batches {
 public:
  explicit Batches(const ConvertArguments& arguments) : arguments_(arguments) {}

  std::vector<Task> tasks_for(std::span<const std::filesystem::path> names);

  // Gives a problem to each task that would do harm.
  void check(std::vector<Task>& tasks);

 private:
  const ConvertArguments& arguments_;
  std::map<std::filesystem::path, std::string> mixtures_;
};

// All that IN holds or names, in natural order or the list's. Throws kBadArgument if a result cannot have the
// name OUT.
std::vector<Task> list_tasks(const ConvertArguments& arguments);

}  // namespace j2kcuda::cli
