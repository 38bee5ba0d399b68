// What the readers of PNG and JPEG share in finding a source's metadata.
#pragma once

#include <algorithm>
#include <cctype>
#include <string_view>
#include <vector>

#include "io/byte_reader.h"

namespace j2kcuda {

// Whether the bytes behind a picture's end are only filler, which can be dropped with no loss.
inline bool is_only_padding(Bytes bytes) {
  return std::ranges::all_of(
      bytes, [](uint8_t byte) { return byte == 0 || byte == 0xFF || std::isspace(byte) != 0; });
}

// What an encoder writes of itself would be untrue of the result.
inline bool is_writers_signature(std::string_view comment) {
  return comment == "CS=ITU601" || comment == "Created with GIMP" ||
         (comment.starts_with("Lavc") &&
          comment.find_first_not_of("0123456789.", 4) == std::string_view::npos) ||
         comment.starts_with("CREATOR: gd-jpeg v");
}

// Each of Photoshop's resources has a signature, a number, a name and its data, padded to even lengths.
inline std::vector<uint8_t> find_iptc(Bytes resources) {
  constexpr uint32_t kIptcResource = 0x0404;
  std::vector<uint8_t> records;
  guarded([&] {
    for (ByteReader in(resources, "resources"); in.remaining() > 0 && records.empty();) {
      in.take(4);
      const uint32_t number = in.u16();
      in.take(in.u8() | 1);
      const Bytes data = in.take(in.u32());
      if (number == kIptcResource) records.assign(data.begin(), data.end());
      in.take(data.size() % 2);
    }
  });
  return records;
}

}  // namespace j2kcuda
