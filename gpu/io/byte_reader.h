// Reads the big-endian fields of a marker segment or box, with bounds checks.
#pragma once

#include <cstdint>

#include "runtime/error.h"
#include "tables/picture.h"

namespace j2kcuda {

constexpr uint32_t big_endian_16(const uint8_t* at) { return uint32_t{at[0]} << 8 | at[1]; }
constexpr uint32_t big_endian_32(const uint8_t* at) {
  return big_endian_16(at) << 16 | big_endian_16(at + 2);
}
constexpr uint64_t big_endian_64(const uint8_t* at) {
  return uint64_t{big_endian_32(at)} << 32 | big_endian_32(at + 4);
}

// Of up to eight bytes, big-endian.
constexpr uint64_t number_of(Bytes bytes) {
  uint64_t number = 0;
  for (const uint8_t byte : bytes) number = number << 8 | byte;
  return number;
}

class ByteReader {
 public:
  // `name` says in errors what is being read.
  ByteReader(Bytes bytes, const char* name) : bytes_(bytes), name_(name) {}

  [[nodiscard]] size_t remaining() const { return bytes_.size(); }

  Bytes take(size_t count) {
    if (count > bytes_.size()) fail(StatusCode::kInvalid, "the ", name_, " is too short");
    const Bytes taken = bytes_.first(count);
    bytes_ = bytes_.subspan(count);
    return taken;
  }

  uint8_t u8() { return take(1)[0]; }
  uint16_t u16() { return static_cast<uint16_t>(big_endian_16(take(2).data())); }
  uint32_t u32() { return big_endian_32(take(4).data()); }

 private:
  Bytes bytes_;
  const char* name_;
};

}  // namespace j2kcuda
