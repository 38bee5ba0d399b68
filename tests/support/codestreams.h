// Builds and edits codestreams and files, byte by byte.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <stdexcept>
#include <string_view>

#include "support/image.h"

namespace j2kcuda::test {

inline Blob join(std::initializer_list<Blob> parts) {
  Blob bytes;
  for (const Blob& part : parts) bytes.insert(bytes.end(), part.begin(), part.end());
  return bytes;
}

inline Blob big_endian(uint64_t value, int size) {
  Blob bytes(size);
  for (int i = 0; i < size; ++i) bytes[i] = static_cast<uint8_t>(value >> (8 * (size - 1 - i)));
  return bytes;
}

inline uint32_t read_number(const Blob& bytes, size_t at, int size) {
  uint32_t value = 0;
  for (int i = 0; i < size; ++i) value = value << 8 | bytes.at(at + i);
  return value;
}

inline void write_number(Blob& bytes, size_t at, int size, uint64_t value) {
  std::ranges::copy(big_endian(value, size), &bytes.at(at));
}

inline Blob slice(const Blob& bytes, size_t begin, size_t end = SIZE_MAX) {
  return {bytes.data() + begin, bytes.data() + std::min(end, bytes.size())};
}

inline Blob text_bytes(std::string_view text) { return {text.begin(), text.end()}; }

// The first such marker of the main header or the first tile-part's header.
inline size_t find_marker(const Blob& codestream, uint32_t marker) {
  size_t at = 2;
  while (read_number(codestream, at, 2) != marker) at += 2 + read_number(codestream, at + 2, 2);
  return at;
}

inline Blob segment(uint32_t marker, const Blob& body) {
  return join({big_endian(marker, 2), big_endian(body.size() + 2, 2), body});
}

inline Blob copy_segment(const Blob& codestream, uint32_t marker) {
  const size_t at = find_marker(codestream, marker);
  return slice(codestream, at, at + 2 + read_number(codestream, at + 2, 2));
}

inline Blob insert_at(const Blob& bytes, size_t at, const Blob& more) {
  return join({slice(bytes, 0, at), more, slice(bytes, at)});
}

constexpr uint32_t kSotMarker = 0xFF90;
constexpr uint32_t kSodMarker = 0xFF93;
constexpr uint32_t kCommentMarker = 0xFF64;
constexpr size_t kTilePartLengthOffset = 6;

inline Blob add_to_tile_header(const Blob& codestream, const Blob& segments) {
  Blob edited = insert_at(codestream, find_marker(codestream, kSodMarker), segments);
  const size_t length = find_marker(codestream, kSotMarker) + kTilePartLengthOffset;
  write_number(edited, length, 4, read_number(edited, length, 4) + segments.size());
  return edited;
}

inline Blob box(std::string_view type, const Blob& body) {
  return join({big_endian(body.size() + 8, 4), text_bytes(type), body});
}

inline Blob enumerated_colour(uint32_t space) { return box("colr", join({{1, 0, 0}, big_endian(space, 4)})); }

// `description` is the boxes that follow the image header.
inline Blob make_file(const Canvas& canvas, const Blob& codestream, const Blob& description,
                      std::string_view brand = "jp2 ") {
  const Blob image_header = join({big_endian(canvas.area.height(), 4),
                                  big_endian(canvas.area.width(), 4),
                                  big_endian(canvas.components.size(), 2),
                                  big_endian(canvas.components[0].depth - 1, 1),
                                  {7, 0, 0}});
  return join({box("jP  ", {0x0D, 0x0A, 0x87, 0x0A}),
               box("ftyp", join({text_bytes(brand), {0, 0, 0, 0}, text_bytes(brand)})),
               box("jp2h", join({box("ihdr", image_header), description})), box("jp2c", codestream)});
}

inline bool contains(Bytes bytes, Bytes part) { return !std::ranges::search(bytes, part).empty(); }

}  // namespace j2kcuda::test
