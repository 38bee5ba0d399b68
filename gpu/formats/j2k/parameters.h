// The coding parameters that marker segments carry (T.800 annex A).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/j2k/scan.h"
#include "tables/decode_tables.h"
#include "tables/picture.h"

namespace j2kcuda {

// SIZ, CAP and CPF.
struct ImageSize {
  Canvas canvas;
  uint32_t rsiz = 0;
  uint32_t profile = 0;  // The Part 1 profile: from Rsiz, or from CPF for a transcoded HT codestream.
  Rect first_tile;       // Before clipping to the picture.
  int64_t tile_columns = 0;
  int64_t tile_rows = 0;

  [[nodiscard]] int64_t tiles() const { return tile_columns * tile_rows; }
  [[nodiscard]] Rect tile_area(int64_t tile) const;
  // The digital cinema profiles, whose samples are X'Y'Z'.
  [[nodiscard]] bool is_cinema() const { return profile >= 3 && profile <= 6; }
};

// PRCL is of Part 2.
enum class Progression : uint8_t { kLrcp, kRlcp, kRpcl, kPcrl, kCprl, kPrcl };

struct ProgressionVolume {
  int first_resolution = 0;
  int end_resolution = kMaxLevels + 1;
  int first_component = 0;
  int end_component = 0;
  int end_layer = 0;
  Progression order = Progression::kLrcp;

  bool operator==(const ProgressionVolume&) const = default;
};

struct CodingStyle {
  int levels = -1;
  int block_width_log2 = 0;
  int block_height_log2 = 0;
  uint8_t block_style = 0;
  bool reversible = false;
  std::array<uint8_t, kMaxLevels + 1> precinct_sizes{};  // As coded: PPy << 4 | PPx.

  bool operator==(const CodingStyle&) const = default;
};

struct Quantisation {
  struct Step {
    int exponent;
    int mantissa;
  };
  enum Style : uint8_t { kNone, kDerived, kExpounded };

  Style style = kNone;
  int guard_bits = 0;
  Bytes steps;  // As coded; empty until a marker has been seen.

  // Subbands are numbered from LL, then HL, LH and HH of each resolution.
  [[nodiscard]] Step step(int subband) const;
};

struct ComponentCoding {
  CodingStyle style;
  Quantisation quantisation;
  int roi_shift = 0;
};

struct TileCoding {
  bool uses_sop = false;
  bool uses_eph = false;
  bool component_transform = false;
  int layers = 0;
  Progression order = Progression::kLrcp;
  std::vector<ProgressionVolume> changes;  // POC.
  std::vector<ComponentCoding> components;
};

// `segments` are the main header's.
ImageSize parse_image_size(std::span<const MarkerSegment> segments);

// Applies the segments of one header, the main one or a tile's, over what `coding` holds.
void apply_coding_segments(std::span<const MarkerSegment> segments, TileCoding& coding);

}  // namespace j2kcuda
