// The ISO/IEC 15444-4 test set, and its limits.
#pragma once

#include <string>
#include <vector>

#include "support/files.h"

namespace j2kcuda::test {

struct ConformanceCase {
  std::string file;  // Within the conformance folder.
  int reduce = 0;
  bool in_srgb = false;  // The references are 8-bit sRGB, not samples as coded.
  std::vector<Row> components;

  [[nodiscard]] Blob bytes() const { return read_file(data_path("conformance") / file); }

  // Says how the picture misses its limits; empty if it meets them.
  [[nodiscard]] std::string grade(const Image& image) const;

  // For a JP2 file, the hash of its samples as coded.
  [[nodiscard]] std::string coded_sha256() const;
};

// None if the data is absent.
std::vector<ConformanceCase> conformance_cases();

}  // namespace j2kcuda::test
