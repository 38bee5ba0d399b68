// The files of a folder, a numbered pattern or a list, each at a fixed index.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/name_pattern.h"

namespace j2kcuda {

// Of a pattern's files. An end that is left open is the lowest or highest number that exists.
struct NumberRange {
  static constexpr int kOpen = -1;

  int first = kOpen;
  int last = kOpen;

  bool operator==(const NumberRange&) const = default;
};

// It is listed once, and then any thread may use it.
class Sequence {
 public:
  // The indices from `begin` up to `end`.
  struct Span {
    uint64_t begin = 0;
    uint64_t end = 0;

    [[nodiscard]] uint64_t size() const { return end - begin; }
  };

  // Whether nothing has that name, and it holds a number such as %04d. Throws if that is malformed.
  static bool is_pattern(const std::filesystem::path& location);

  // A folder gives its JPEG 2000 files in natural order, and a picture gives itself. Any other file is a
  // list. Throws kBadArgument if there is no file at all.
  explicit Sequence(const std::filesystem::path& location, NumberRange range = {});

  // Of files that have been found in one folder.
  static Sequence of_folder(std::vector<std::string> names);

  // The frames are the named files, in the order given.
  static Sequence of_list(std::vector<std::string> names);

  // Missing files count too.
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] std::string name(uint64_t index) const;

  [[nodiscard]] const std::vector<Span>& gaps() const { return gaps_; }
  // The numbers around that index which had no file when they were listed; empty if it had one.
  [[nodiscard]] Span gap_at(uint64_t index) const;
  // As a clause about the gap's first file.
  [[nodiscard]] std::string describe_gap(Span gap) const;

  // Of a pattern, the one in which the names begin to differ. Otherwise the deepest that holds all files.
  [[nodiscard]] std::filesystem::path folder() const;

 private:
  Sequence() = default;
  void list_folder(const std::filesystem::path& folder);
  void list_pattern(NamePattern pattern, NumberRange range);
  void order_names();
  void add_missing_names();
  // The numbers that exist must ascend, and lie from `first` to `last`.
  void use_pattern(NamePattern pattern, const std::vector<uint64_t>& numbers, uint64_t first, uint64_t last);

  uint64_t size_ = 0;
  std::vector<std::string> names_;  // If there is no pattern.
  std::optional<NamePattern> pattern_;
  uint64_t first_number_ = 0;
  std::vector<Span> gaps_;
};

}  // namespace j2kcuda
