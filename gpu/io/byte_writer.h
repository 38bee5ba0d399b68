// Appends big-endian fields, marker segments and boxes to a byte vector.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tables/picture.h"

namespace j2kcuda {

class ByteWriter {
 public:
  explicit ByteWriter(std::vector<uint8_t>& out) : out_(out) {}

  ByteWriter& u8(uint64_t value) {
    out_.push_back(static_cast<uint8_t>(value));
    return *this;
  }
  ByteWriter& u16(uint64_t value) { return u8(value >> 8).u8(value); }
  ByteWriter& u32(uint64_t value) { return u16(value >> 16).u16(value); }
  ByteWriter& text(std::string_view letters) {
    for (const char letter : letters) u8(letter);
    return *this;
  }

  ByteWriter& bytes(Bytes more) {
    out_.insert(out_.end(), more.begin(), more.end());
    return *this;
  }

  // `body` writes the contents, with this writer.
  template <class Body>
  void segment(uint32_t marker, Body body) {
    u16(marker);
    with_length(2, body);
  }

  template <class Body>
  void box(std::string_view type, Body body) {
    with_length(4, [&] {
      text(type);
      body();
    });
  }

 private:
  template <class Body>
  void with_length(size_t field_bytes, Body body) {
    const size_t start = out_.size();
    out_.resize(start + field_bytes);
    body();
    const size_t length = out_.size() - start;
    for (size_t i = 0; i < field_bytes; ++i)
      out_[start + i] = static_cast<uint8_t>(length >> (8 * (field_bytes - 1 - i)));
  }

  std::vector<uint8_t>& out_;
};

}  // namespace j2kcuda
