// The order in which people expect names: f2 comes before f10.
#pragma once

#include <algorithm>
#include <string_view>

namespace j2kcuda {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Runs of digits count by their values, and all else by its bytes. So do names that differ only in leading
// zeros.
inline bool comes_naturally_before(std::string_view first, std::string_view second) {
  const auto take_number = [](std::string_view& text) {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
  };
  std::string_view a = first;
  std::string_view b = second;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[0] != b[0]) {
      return a < b;
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() != b.empty() ? a.empty() : first < second;
}

}  // namespace j2kcuda
