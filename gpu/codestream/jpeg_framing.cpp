#include "codestream/jpeg_framing.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "codestream/byte_reader.h"

namespace j2kcuda {
namespace {

constexpr uint8_t kFirstRestart = 0xD0;
constexpr uint8_t kStartOfImage = 0xD8;
constexpr uint8_t kEndOfImage = 0xD9;

// The place of the first 0xFF from `from` on whose next byte is wanted; if there is none, that of the last
// byte.
template <class Wanted>
size_t find_marker(const ByteSource& source, size_t from, Wanted wanted) {
  std::array<uint8_t, 4096> chunk;
  while (from + 1 < source.size()) {
    const size_t last = std::min(chunk.size(), source.size() - from) - 1;
    source.read(from, std::span(chunk).first(last + 1));
    const uint8_t* const end = chunk.data() + last;
    for (const uint8_t* at = chunk.data();
         (at = static_cast<const uint8_t*>(std::memchr(at, 0xFF, end - at))) != nullptr; ++at) {
      if (wanted(at[1])) return from + (at - chunk.data());
    }
    from += last;
  }
  return from;
}

}  // namespace

std::optional<size_t> find_jpeg_start(const ByteSource& source) {
  for (size_t at = 0;; ++at) {
    at = find_marker(source, at, [](uint8_t code) { return code == kStartOfImage; });
    if (at + 3 > source.size()) return std::nullopt;
    uint8_t next = 0;
    source.read(at + 2, {&next, 1});
    if (next == 0xFF) return at;
  }
}

std::optional<size_t> JpegFollower::follow(const ByteSource& source) {
  for (std::array<uint8_t, 4> head{};; at_ += 2 + big_endian_16(&head[2])) {
    // Stuffed bytes, fill bytes and restart markers belong to the entropy-coded data.
    at_ = find_marker(source, at_, [](uint8_t code) {
      return code >= 0xC0 && code != 0xFF && (code < kFirstRestart || code >= kStartOfImage);
    });
    if (at_ + 2 > source.size()) return std::nullopt;
    source.read(at_, std::span(head).first(std::min(head.size(), source.size() - at_)));
    if (head[1] == kEndOfImage) return at_ + 2;
    if (head[1] == kStartOfImage) return at_;
    if (at_ + head.size() > source.size()) return std::nullopt;
  }
}

}  // namespace j2kcuda
