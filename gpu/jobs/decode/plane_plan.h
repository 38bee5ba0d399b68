// Works out which part of each subband a rendering needs, gives each a plane, and lists the wavelet
// levels and stores that lead from the planes to the output.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "formats/j2k/packets/packets.h"
#include "runtime/arena.h"
#include "stages/image/rendering.h"
#include "tables/decode_tables.h"

namespace j2kcuda {

// A subband that is needed; runs parallel to PlanePlan::targets.
struct BandUse {
  uint32_t band = 0;  // In the layout.
  Rect blocks;        // The cells of its grid that are needed.
  int64_t x = 0;      // The subband coordinates of its plane's first sample.
  int64_t y = 0;
  BlockMap map{};
};

// Reused from frame to frame. Offsets start at 0 until they are relocated.
struct PlanePlan {
  static constexpr uint32_t kUnused = UINT32_MAX;

  void build(const Layout& layout, const Rendering& rendering, const FramePackets& packets);
  // Instead, a wide plane for the whole of each subband, to hold its quantised coefficients as integers.
  void build_for_coefficients(const Layout& layout);
  void relocate(uint64_t base);

  std::vector<uint8_t> is_deep_band;  // Whether some block of it may have values that do not fit 16 bits.
  std::vector<uint32_t> target_of_band;
  std::vector<BandUse> uses;
  std::vector<BandTarget> targets;
  std::vector<ZeroFill> fills;
  std::vector<uint8_t> block_maps;  // With no block marked, until the blocks are planned.
  std::array<std::vector<LevelTask>, kLevelLaunches> levels;
  std::array<uint32_t, kLevelLaunches> strips{};
  std::vector<StoreTask> stores;
  uint32_t store_rows = 0;
  Arena arena;

 private:
  void clear(const Layout& layout);
  void find_deep_bands(const Layout& layout, const FramePackets& packets);
};

}  // namespace j2kcuda
