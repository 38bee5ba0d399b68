// Where the items of an encrypted element lie in its value (SMPTE ST 429-6).
#pragma once

#include <array>

#include "formats/mxf/klv.h"

namespace j2kcuda::mxf {

constexpr size_t kCipherBlockBytes = 16;

struct Triplet {
  enum Item { kContext, kClearBytes, kSourceKey, kSourceBytes, kCipher, kFile, kSequence, kCode, kItems };

  // Nothing if the value has another form. The last three items may be empty.
  static std::optional<Triplet> read(const ByteSource& value) {
    constexpr std::array<uint64_t, kItems> kSizes{16, 8, 16, 8, 0, 16, 8, 20};
    Triplet triplet;
    uint64_t at = 0;
    for (int item = 0; item < kItems && (item <= kCipher || at < value.size()); ++item) {
      const std::optional<Length> length = read_length(value, at);
      const bool fits =
          length && length->bytes <= value.size() - length->value &&
          (item == kCipher ? length->bytes >= 2 * kCipherBlockBytes
                           : length->bytes == kSizes[item] || (item > kCipher && length->bytes == 0));
      if (!fits) return std::nullopt;
      triplet.items[item] = *length;
      at = length->value + length->bytes;
    }
    return triplet;
  }

  std::array<Length, kItems> items{};
};

}  // namespace j2kcuda::mxf
