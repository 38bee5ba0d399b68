#include "io/name_pattern.h"

#include <charconv>

#include "io/files.h"
#include "io/natural_order.h"
#include "runtime/error.h"

namespace j2kcuda {

std::optional<NamePattern> NamePattern::parse(std::string_view text) {
  constexpr size_t kMostWidthDigits = 3;
  NamePattern pattern;
  bool has_number = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t end = text[at] == '%' ? text.find_first_not_of("0123456789", at + 1) : text.npos;
    if (end == text.npos || std::string_view("diu").find(text[end]) == text.npos) {
      (has_number ? pattern.after : pattern.before) += text[at];
      if (text.substr(at).starts_with("%%")) ++at;
      continue;
    }
    const std::string_view digits = text.substr(at + 1, end - at - 1);
    if (has_number || (!digits.empty() && digits[0] != '0') || digits.size() > kMostWidthDigits)
      fail(StatusCode::kBadArgument, "a pattern must hold one number, such as %d or %04d");
    std::from_chars(digits.data(), digits.data() + digits.size(), pattern.width);
    has_number = true;
    at = end;
  }
  return has_number ? std::optional(pattern) : std::nullopt;
}

NamePattern NamePattern::between(std::string_view first, std::string_view last) {
  size_t begin = std::ranges::mismatch(first, last).in1 - first.begin();
  while (begin > 0 && is_digit(first[begin - 1])) --begin;
  size_t end = begin;
  while (end < first.size() && is_digit(first[end])) ++end;
  return {std::string(first.substr(0, begin)), end - begin, std::string(first.substr(end))};
}

std::optional<NamePattern> NamePattern::around_last_number(std::string_view path) {
  constexpr std::string_view kDigits = "0123456789";
  const size_t last = path.find_last_of(kDigits, path.rfind('.'));
  if (last == path.npos || path.find('/', last) != path.npos) return std::nullopt;
  const size_t begin = path.find_last_not_of(kDigits, last) + 1;
  return NamePattern{std::string(path.substr(0, begin)), last + 1 - begin,
                     std::string(path.substr(last + 1))};
}

std::string NamePattern::name(uint64_t number) const {
  const std::string digits = std::to_string(number);
  return before + std::string(width - std::min(width, digits.size()), '0') + digits + after;
}

std::optional<uint64_t> NamePattern::number_of(std::string_view text) const {
  if (text.size() <= before.size() + after.size()) return std::nullopt;
  uint64_t number = 0;
  std::from_chars(text.data() + before.size(), text.data() + text.size() - after.size(), number);
  return name(number) == text ? std::optional(number) : std::nullopt;
}

std::filesystem::path NamePattern::folder() const { return before.substr(0, before.rfind('/') + 1); }

std::vector<uint64_t> NamePattern::find_numbers() const {
  const NamePattern entries{before.substr(before.rfind('/') + 1), width, after.substr(0, after.find('/'))};
  std::vector<uint64_t> numbers;
  for_each_entry(folder(), [&](const std::filesystem::directory_entry& entry) {
    if (const auto number = entries.number_of(entry.path().filename().string())) numbers.push_back(*number);
  });
  return numbers;
}

}  // namespace j2kcuda
