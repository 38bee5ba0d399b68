// Tiny codestreams whose headers claim much.
#pragma once

#include "formats/j2k/markers.h"
#include "support/codestreams.h"

namespace j2kcuda::test {

// A square picture with no packets.
struct Claim {
  const char* name = "";  // What a refusal must name.
  uint32_t side = 1024;
  uint32_t tile_side = 0;
  uint32_t components = 1;
  uint32_t layers = 1;
  uint8_t levels = 0;
  uint8_t block_log2 = 6;
  uint8_t precinct_log2 = 15;
  int progression_changes = 0;

  [[nodiscard]] Blob write() const {
    const auto twice = [](uint32_t value) { return join({big_endian(value, 4), big_endian(value, 4)}); };
    const auto repeat = [](const Blob& item, size_t count) {
      Blob bytes;
      for (size_t i = 0; i < count; ++i) bytes.insert(bytes.end(), item.begin(), item.end());
      return bytes;
    };
    const auto block = static_cast<uint8_t>(block_log2 - 2);
    const Blob changes = repeat({0, 0, 0, 1, 1, 1, 0}, progression_changes);
    return join({big_endian(kSoc, 2),
                 segment(kSiz, join({Blob(2), twice(side), twice(0), twice(tile_side != 0 ? tile_side : side),
                                     twice(0), big_endian(components, 2), repeat({15, 1, 1}, components)})),
                 segment(kCod, join({{1, 0},
                                     big_endian(layers, 2),
                                     {0, levels, block, block, 0, 1},
                                     Blob(levels + 1, precinct_log2 * 0x11)})),
                 segment(kQcd, join({{0x40}, Blob(3 * levels + 1, 18 << 3)})),
                 changes.empty() ? Blob() : segment(kPoc, changes), segment(kSot, {0, 0, 0, 0, 0, 14, 0, 1}),
                 big_endian(kSod, 2), big_endian(kEoc, 2)});
  }
};

// One for each limit. Those with tiles pass theirs only after the most counting.
constexpr Claim kExcessiveClaims[] = {
    {.name = "a side", .side = UINT32_MAX},
    {.name = "max-pixels", .side = 1 << 20},
    {.name = "samples", .side = 1 << 14, .components = 200},
    {.name = "tiles", .tile_side = 1},
    {.name = "16385 components", .side = 1, .components = 16385},
    {.name = "tile-components", .side = 255, .tile_side = 1, .components = 17},
    {.name = "subbands", .side = 255, .tile_side = 1, .levels = 32},
    {.name = "precincts", .side = 510, .tile_side = 2, .components = 16, .precinct_log2 = 0},
    {.name = "code-blocks", .side = 1 << 14, .block_log2 = 2},
    {.name = "packets", .side = 1 << 12, .layers = 65535, .precinct_log2 = 4},
    {.name = "packets", .side = 255, .tile_side = 1, .components = 16, .layers = 9},
    {.name = "code-block layers", .side = 1 << 13, .layers = 65535},
    {.name = "progression steps", .layers = 1000, .precinct_log2 = 4, .progression_changes = 100},
};

}  // namespace j2kcuda::test
