// The hidden file beside each result that says how it was made. docs/command.md gives its format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/commands.h"
#include "tables/picture.h"

namespace j2kcuda::cli {

struct Record {
  std::string source;  // An absolute path.
  std::string source_hash;
  std::string options;
  std::string result_hash;
  bool is_exact = true;
};

constexpr const char* kRecordSuffix = ".j2kcuda";

std::string hash_of(Bytes bytes);
std::string source_name(const std::filesystem::path& source);

// All that bears on a result's bytes, apart from its extension.
std::string options_of(const ConvertArguments& arguments);

// Nothing if the result has no record of a version that is known here.
std::optional<Record> read_record(const std::filesystem::path& result);
void write_record(const std::filesystem::path& result, const Record& record);

}  // namespace j2kcuda::cli
