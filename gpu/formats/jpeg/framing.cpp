#include "formats/jpeg/framing.h"

#include <algorithm>
#include <array>

#include "formats/exif.h"
#include "formats/j2k/boxes.h"
#include "formats/jpeg/markers.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kPictureCountTag = 0xB001;

// The place of the first 0xFF from `from` on whose next byte is wanted; if there is none, that of the last
// byte.
template <class Wanted>
size_t find_marker(const ByteSource& source, size_t from, Wanted wanted) {
  std::array<uint8_t, 4096> chunk;
  while (from + 1 < source.size()) {
    const std::span bytes = std::span(chunk).first(std::min(chunk.size(), source.size() - from));
    source.read(from, bytes);
    for (size_t at = 0; (at = find_unstuffed_ff(bytes, at)) < bytes.size(); ++at) {
      if (wanted(bytes[at + 1])) return from + at;
    }
    from += bytes.size() - 1;
  }
  return from;
}

// The index of a multi-picture file is a TIFF directory, whose second entry is the number of pictures.
using IndexStart = std::array<uint8_t, 42>;
uint32_t count_attachments(const IndexStart& segment) {
  if (big_endian_32(&segment[4]) != box_type({"MPF\0", 4})) return 0;
  return std::max(TiffDirectory(Bytes(segment).subspan(8)).field(kPictureCountTag, 4), 1U) - 1;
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
    if (IndexStart index; head[1] == kApplication2 && 2 + big_endian_16(&head[2]) >= index.size()) {
      if (at_ + index.size() > source.size()) return std::nullopt;
      source.read(at_, index);
      attachments_ = std::max(attachments_, count_attachments(index));
    }
  }
}

}  // namespace j2kcuda
