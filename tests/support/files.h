// The test data, and temporary files. Everything here throws std::runtime_error on failure.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/image.h"

namespace j2kcuda::test {

// In the source tree: J2KCUDA_SOURCE_ROOT, or else where it was when the tests were built.
std::filesystem::path source_path(const std::string& name);

// Under J2KCUDA_TEST_DATA, or else ../shared/data beside the source tree.
std::filesystem::path data_path(const std::string& name = "");

Blob read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, Bytes bytes);

// Also reads one that is compressed with xz.
Plane read_pgx(const std::filesystem::path& path);

// The rows of a tab-separated file by their columns' headings; none if the file is absent.
using Row = std::map<std::string, std::string>;
std::vector<Row> read_table(const std::filesystem::path& path);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int exit_status = 0;  // -1 if it could not start, or was killed.
  std::string output;
  std::string errors;
};

// Runs a program from the search path, with no shell.
Outcome run_program(const std::vector<std::string>& arguments);

}  // namespace j2kcuda::test
