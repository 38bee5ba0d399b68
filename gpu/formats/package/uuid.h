// The ids of assets, playlists and keys.
#pragma once

#include <charconv>

#include "formats/mxf/klv.h"
#include "formats/package/xml.h"

namespace j2kcuda::package {

using Uuid = mxf::Label;

// With or without "urn:uuid:" and the hyphens, in either case.
inline std::optional<Uuid> parse_uuid(std::string_view text) {
  constexpr std::string_view kPrefix = "urn:uuid:";
  if (std::ranges::equal(text.substr(0, kPrefix.size()), kPrefix, {},
                         [](unsigned char letter) { return std::tolower(letter); }))
    text.remove_prefix(kPrefix.size());
  Uuid id;
  int digits = 0;
  for (const char& letter : text) {
    if (letter == '-') continue;
    uint64_t value = 0;
    if (std::from_chars(&letter, &letter + 1, value, 16).ec != std::errc() || digits == 32)
      return std::nullopt;
    uint64_t& half = digits++ < 16 ? id.registry : id.item;
    half = half << 4 | value;
  }
  return digits == 32 ? std::optional(id) : std::nullopt;
}

inline std::string uuid_text(const Uuid& id) {
  std::string text;
  for (int digit = 0; digit < 32; ++digit) {
    if (digit >= 8 && digit <= 20 && digit % 4 == 0) text += '-';
    text += "0123456789abcdef"[(digit < 16 ? id.registry : id.item) >> (60 - 4 * (digit % 16)) & 15];
  }
  return text;
}

// Throws.
inline Uuid read_uuid(const XmlElement& parent, std::string_view child) {
  const std::optional<Uuid> id = parse_uuid(parent[child].text);
  if (!id)
    fail(StatusCode::kInvalid, "the ", child, " of a ", parent.name,
         " is no UUID: ", quoted_text(parent[child].text));
  return *id;
}

}  // namespace j2kcuda::package
