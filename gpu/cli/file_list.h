// Which files a conversion reads, and what their results are called.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace j2kcuda::cli {

enum class FileKind { kOther, kRaw, kJpeg, kFile, kCodestream };

FileKind kind_of(const std::filesystem::path& path);

// The one that the arguments or the extension ask for, or else the command's default. Throws
// kBadArgument if they contradict each other.
Coder coder_for(const ConvertArguments& arguments, const std::filesystem::path& output);

struct Task {
  std::filesystem::path input;
  std::filesystem::path output;
  std::string problem;  // Why it cannot be done, if that is known from the names alone.
};

// In the order of their names. Throws kBadArgument if IN and OUT do not go together.
std::vector<Task> list_tasks(const ConvertArguments& arguments);

// Whether the output is there, and no older than the input.
bool is_done(const Task& task);

}  // namespace j2kcuda::cli
