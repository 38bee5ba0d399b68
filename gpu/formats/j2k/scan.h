// Walks a codestream's markers and finds its tile-parts, without interpreting coding parameters.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/j2k/colour/colour_comment.h"
#include "tables/picture.h"

namespace j2kcuda {

struct MarkerSegment {
  static constexpr int kMainHeader = -1;
  int tile = kMainHeader;
  uint16_t marker = 0;
  Bytes body;
};

struct TilePart {
  uint32_t tile = 0;
  uint32_t declared_parts = 0;  // TNsot.
  size_t length = 0;            // With its header.
  Bytes body;
  bool cut = false;  // Its end is missing, or may be.
  bool has_packed_headers = false;
  uint32_t packed_begin = 0;  // Its packet headers from PPM or PPT, in `packed_headers`.
  uint32_t packed_end = 0;
};

struct CodestreamIndex {
  std::vector<MarkerSegment> segments;  // Those that bear on geometry or coding: SIZ first; sorted by tile.
  std::vector<MarkerSegment> remarks;   // COM and CRG, in codestream order.
  std::vector<TilePart> tile_parts;     // Sorted by tile, each tile's in codestream order.
  std::vector<uint8_t> packed_headers;
  std::optional<StatedColour> colour;
  bool has_tile_part_lengths = false;
  bool has_packet_lengths = false;
  bool has_end_marker = false;
  Bytes rest;          // What follows that marker.
  std::string damage;  // The first fault found after the main header, if any.
};

// Throws if the main header is unusable. Later faults go into `damage`.
CodestreamIndex scan_codestream(Bytes codestream);

}  // namespace j2kcuda
