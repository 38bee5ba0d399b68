// The orientation in Exif data (CIPA DC-008), which is the one field of it that is acted on.
#pragma once

#include <vector>

#include "io/byte_writer.h"

namespace j2kcuda {

constexpr uint32_t kOrientationTag = 0x0112;
constexpr int kUpright = 1;

// The first directory of TIFF data. What lies outside the data reads as 0.
class TiffDirectory {
 public:
  explicit TiffDirectory(Bytes data) : data_(data) {}

  [[nodiscard]] uint32_t number(uint64_t at, size_t bytes) const {
    uint32_t value = 0;
    for (size_t i = 0; i < bytes && at + bytes <= data_.size(); ++i)
      value = value << 8 | data_[at + (data_[0] == 'M' ? i : bytes - 1 - i)];
    return value;
  }

  // What that tag's entry holds in place of a value: the value if it is short, and else its offset.
  [[nodiscard]] uint32_t field(uint32_t tag, size_t bytes) const {
    constexpr size_t kEntryBytes = 12;
    const uint64_t directory = number(4, 4);
    for (uint64_t i = 0, entry = directory + 2; i < number(directory, 2) && entry < data_.size();
         ++i, entry += kEntryBytes) {
      if (number(entry, 2) == tag) return number(entry + 8, bytes);
    }
    return 0;
  }

 private:
  Bytes data_;
};

// 1 to 8. Data that does not say it is upright.
inline int read_orientation(Bytes exif) {
  const uint32_t value = TiffDirectory(exif).field(kOrientationTag, 2);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : kUpright;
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
