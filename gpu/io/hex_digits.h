// Writes bytes as text.
#pragma once

#include <string>

#include "tables/picture.h"

namespace j2kcuda {

// Two lower-case hexadecimal digits for each byte.
inline std::string hex_digits(Bytes bytes) {
  constexpr char kDigits[] = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

}  // namespace j2kcuda
