// Prints lines that may hold text which is not ours, such as the names of a folder's files.
#pragma once

#include <algorithm>
#include <bit>
#include <iostream>
#include <string_view>

#include "runtime/error.h"

namespace j2kcuda::cli {

// The bytes of the first character, or 0 if it is no UTF-8, or could steer a terminal or reorder a line.
inline size_t printable_length(std::string_view text) {
  constexpr uint32_t kLeast[] = {0, 0, 0xA0, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t length = std::countl_one(lead);
  if (length == 0) return lead >= ' ' && lead <= '~' ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7F >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  const bool is_character = code >= kLeast[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  const bool moves_text = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return is_character && !moves_text ? length : 0;
}

// Other bytes become \xNN.
template <class... Parts>
void print_line(std::ostream& out, const Parts&... parts) {
  const std::string text = concat(parts...);
  std::string line;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t length = printable_length(rest);
    const auto byte = static_cast<uint8_t>(rest.front());
    line += length > 0 ? rest.substr(0, length) : concat(byte < 16 ? "\\x0" : "\\x", Hex{byte});
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  out << line << "\n";
}

template <class... Parts>
void complain(const Parts&... parts) {
  print_line(std::cerr, "j2kcuda: ", parts...);
}

}  // namespace j2kcuda::cli
