// File names that differ only in one number, such as shot/%04d.j2c.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace j2kcuda {

struct NamePattern {
  // Takes %d, %i or %u, perhaps with zeros and a width, and %% for a percent sign. Gives nothing if the text
  // holds no number. Throws kBadArgument if it holds several, or one that is padded with spaces.
  static std::optional<NamePattern> parse(std::string_view text);

  // The only pattern that could make both names, which must differ. The first has the lower number.
  static NamePattern between(std::string_view first, std::string_view last);
  // The pattern in which the last number in the file's name varies. Digits in the extension do not count.
  static std::optional<NamePattern> around_last_number(std::string_view path);

  [[nodiscard]] std::string name(uint64_t number) const;
  // Nothing unless the pattern makes exactly that name.
  [[nodiscard]] std::optional<uint64_t> number_of(std::string_view text) const;

  // The folder in which the names begin to differ.
  [[nodiscard]] std::filesystem::path folder() const;
  // Those that have an entry in that folder, in no order. Throws if it cannot be read.
  [[nodiscard]] std::vector<uint64_t> find_numbers() const;

  std::string before;
  size_t width = 0;  // Zeros fill a shorter number.
  std::string after;
};

}  // namespace j2kcuda
