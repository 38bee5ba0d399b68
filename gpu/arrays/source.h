// A picture's bytes, from a file or from the caller's memory.
#pragma once

#include <variant>

#include "arrays/station.h"
#include "io/file_source.h"

namespace j2kcuda::arrays {

using Origin = std::variant<std::filesystem::path, Bytes>;

// Its methods throw Error.
class OpenedPicture {
 public:
  // With `in_part`, a large file's coded data is left for `fetch`. The memory is the station's, if there is
  // one.
  OpenedPicture(const Origin& origin, bool in_part, Station* station);

  [[nodiscard]] bool lacks_bodies() const { return file_.has_value(); }
  // Reads these parts of `bytes`, and closes the file.
  void fetch(std::span<const Bytes> parts);

  Bytes bytes;
  bool is_pinned = false;

 private:
  std::optional<FileSource> file_;
  Memory memory_;
};

}  // namespace j2kcuda::arrays
