// Decides what may become of the file that has a result's name already.
#pragma once

#include "cli/file_list.h"
#include "cli/record.h"

namespace j2kcuda::cli {

struct Existing {
  enum class Kind {
    kAbsent,
    kDone,        // Made exactly from these bytes with these options, and unchanged since.
    kOutdated,    // Made from this source path, and unchanged since.
    kUnrecorded,  // With no record, or changed since.
    kOthers,      // Made from another source.
  };

  // `wanted` is the record of the result to come, but for the result's hash.
  static Existing at(const std::filesystem::path& result, const Record& wanted);

  // Throws unless it may be replaced without --overwrite.
  void check_replaceable(const std::filesystem::path& result) const;

  Kind kind = Kind::kAbsent;
  std::vector<uint8_t> bytes;
  std::string other_source;
};

// Gives a problem to each task whose result would replace a source.
void protect_sources(const ConvertArguments& arguments, std::span<Task> tasks);

// Takes the tasks of all the files in one folder. Empty if their results would not be mixed with another
// run's.
std::string how_runs_would_mix(const ConvertArguments& arguments, std::span<const Task> tasks);

// Runs from folders take turns on one OUT, so that each sees all that the other has written.
class OutputLock {
 public:
  explicit OutputLock(const ConvertArguments& arguments);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  int descriptor_ = -1;
};

}  // namespace j2kcuda::cli
