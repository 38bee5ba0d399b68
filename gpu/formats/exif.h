// The orientation in Exif data (CIPA DC-008), which is the one field of it that is acted on.
#pragma once

#include <vector>

#include "io/byte_writer.h"

namespace j2kcuda {

constexpr uint32_t kOrientationTag = 0x0112;
constexpr int kUpright = 1;

// 1 to 8. Data that does not say it is upright.
inline int read_orientation(Bytes exif) {
  constexpr size_t kEntryBytes = 12;
  const auto number = [&](uint64_t at, size_t bytes) {
    uint32_t value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= exif.size(); ++i)
      value = value << 8 | exif[at + (exif[0] == 'M' ? i : bytes - 1 - i)];
    return value;
  };
  const uint64_t directory = number(4, 4);
  for (uint32_t i = 0; i < number(directory, 2); ++i) {
    const uint64_t entry = directory + 2 + kEntryBytes * i;
    if (const uint32_t value = number(entry + 8, 2);
        number(entry, 2) == kOrientationTag && value >= 1 && value <= 8)
      return static_cast<int>(value);
  }
  return kUpright;
}

// Exif data that says nothing else. It is empty for an upright picture.
inline std::vector<uint8_t> exif_of_orientation(int orientation) {
  std::vector<uint8_t> exif;
  if (orientation != kUpright)
    ByteWriter(exif)
        .text("MM")
        .u16(42)
        .u32(8)
        .u16(1)
        .u16(kOrientationTag)
        .u16(3)
        .u32(1)
        .u16(orientation)
        .u16(0)
        .u32(0);
  return exif;
}

}  // namespace j2kcuda
