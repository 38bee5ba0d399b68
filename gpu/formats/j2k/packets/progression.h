// Puts a tile's packets in codestream order (T.800 B.12).
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "formats/j2k/layout.h"

namespace j2kcuda {

struct PrecinctPosition {
  int64_t x = 0;  // On the reference grid.
  int64_t y = 0;
  int component = 0;
  int resolution = 0;
  uint32_t precinct = 0;  // Rises in raster order within a resolution.
  int next_layer = 0;
};

// Reorders `precincts`, which must be all of the tile's.
void append_packets(const TileCoding& coding, std::span<PrecinctPosition> precincts,
                    std::vector<Packet>& packets);

}  // namespace j2kcuda
