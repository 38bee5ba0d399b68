// What a picture's file says of it besides its samples.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace j2kcuda {

// Each member is empty or 0 where there is nothing to say.
struct Metadata {
  std::vector<uint8_t> icc_profile;  // For grey or RGB.
  std::vector<uint8_t> exif;         // From its TIFF header on. It holds the orientation.
  std::vector<uint8_t> xmp;
  std::vector<uint8_t> iptc;  // Its IIM records.
  // A PNG's text and other chunks, or a JPEG's comments and other segments. docs/command.md has their form.
  std::vector<uint8_t> source_chunks;
  std::array<double, 2> pixels_per_metre{};  // Across and down.

  bool operator==(const Metadata&) const = default;
};

}  // namespace j2kcuda
