// A codestream's geometry (T.800 annex B): tiles, subbands, precincts and the order of the packets.
// It follows from the headers alone, so frames with the same headers share one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/j2k/parameters.h"

namespace j2kcuda {

struct Band {
  Rect area;
  Rect grid;  // Its code-blocks, as cells of the block partition.
  uint32_t first_block = 0;
  uint32_t tile_component = 0;
  float step = 1;
  uint16_t planes = 0;  // Magnitude bit-planes, those added for a region of interest included.
  uint8_t resolution = 0;
  uint8_t orientation = 0;  // LL, HL, LH, HH.
  uint8_t block_width_log2 = 0;
  uint8_t block_height_log2 = 0;
  uint8_t block_style = 0;
};

struct TileComponent {
  Rect area;
  uint32_t first_band = 0;  // LL, then three for each level.
  int levels = 0;
  int roi_shift = 0;
  bool reversible = false;
};

// The code-blocks that a precinct has in one subband.
struct PrecinctBand {
  uint32_t band = 0;
  uint32_t column = 0;  // Of its first block, within the band's grid.
  uint32_t row = 0;
  uint32_t columns = 0;
  uint32_t rows = 0;
  uint32_t first_node = 0;  // Of its tag trees.
};

struct Precinct {
  uint32_t first_band = 0;
  uint16_t component = 0;
  uint8_t resolution = 0;
  uint8_t bands = 0;
};

struct Packet {
  uint32_t precinct = 0;
  uint32_t layer = 0;
};

struct Tile {
  uint32_t first_packet = 0;
  uint32_t packets = 0;
  bool uses_eph = false;
  bool component_transform = false;
};

struct Layout {
  ImageSize size;
  // The main header's choices; tiles and components may differ.
  CodingStyle main_style;
  Progression main_order = Progression::kLrcp;
  bool main_uses_sop = false;
  bool main_uses_eph = false;
  int layers = 0;
  int fewest_levels = kMaxLevels;

  std::vector<Tile> tiles;
  std::vector<TileComponent> tile_components;  // Each tile's, in component order.
  std::vector<Band> bands;
  std::vector<Precinct> precincts;
  std::vector<PrecinctBand> precinct_bands;
  std::vector<Packet> packets;
  uint32_t blocks = 0;
  uint32_t tree_nodes = 0;

  // Roughly what this and the plan of one frame take.
  [[nodiscard]] uint64_t planning_bytes() const {
    return 400 * bands.size() + 80 * precincts.size() + 8 * packets.size() + 32 * uint64_t{blocks};
  }
};

// Throws kTooLarge, before allocating, for a header past the limits.
Layout build_layout(std::span<const MarkerSegment> segments, uint64_t max_pixels);

}  // namespace j2kcuda
