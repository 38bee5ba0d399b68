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

// Gives a problem to each task whose result would replace a source, or would mix two runs in a folder.
void protect_destinations(const ConvertArguments& arguments, std::span<Task> tasks);

}  // namespace j2kcuda::cli
