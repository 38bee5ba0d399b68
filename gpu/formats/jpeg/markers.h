// JPEG's marker codes (T.81 B.1.1.3), and the search for a marker in entropy-coded data.
#pragma once

#include "tables/picture.h"

namespace j2kcuda {

constexpr uint8_t kFirstRestart = 0xD0;
constexpr uint8_t kRestartCodes = 8;
constexpr uint8_t kStartOfImage = 0xD8;
constexpr uint8_t kEndOfImage = 0xD9;
constexpr uint8_t kApplication2 = 0xE2;

// The place of the first 0xFF from `from` on whose next byte is not 0, if there is one; else the size.
inline size_t find_unstuffed_ff(Bytes bytes, size_t from) {
  // Coded data has a stuffed 0xFF in every few hundred bytes, which is too often for memchr. The test of a
  // whole run has no branch, so the compiler vectorises it.
  constexpr size_t kRun = 64;
  const uint8_t* const data = bytes.data();
  for (; from + kRun < bytes.size(); from += kRun) {
    uint8_t codes = 0;
    for (size_t i = 0; i < kRun; ++i) codes |= data[from + i + 1] & (data[from + i] == 0xFF ? 0xFF : 0);
    if (codes != 0) break;
  }
  for (; from + 1 < bytes.size(); ++from) {
    if (data[from] == 0xFF && data[from + 1] != 0) return from;
  }
  return bytes.size();
}

}  // namespace j2kcuda
