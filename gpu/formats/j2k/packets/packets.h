// Tier 2 of decoding. Reads a frame's packets (T.800 B.9 and B.10, T.814 annex B) and finds each code-block's
// bytes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/j2k/layout.h"
#include "formats/j2k/packets/tag_tree.h"
#include "formats/j2k/scan.h"

namespace j2kcuda {

// What one packet adds to one codeword segment of a block.
struct Piece {
  static constexpr uint32_t kNone = UINT32_MAX;
  const uint8_t* data = nullptr;
  uint32_t length = 0;
  uint32_t next = kNone;  // The same block's next piece.
  uint8_t first_pass = 0;
  uint8_t passes = 0;
};

enum class BlockCoder : uint8_t {
  kClassic,
  kPlaceholders,  // In an HT or mixed codestream, before any pass that has bytes.
  kHt,
};

// A code-block that some packet included.
struct CodedBlock {
  uint32_t band = 0;
  uint32_t column = 0;  // Within the band's grid.
  uint32_t row = 0;
  uint32_t first_piece = Piece::kNone;
  uint32_t last_piece = Piece::kNone;
  uint16_t missing_planes = 0;
  uint8_t passes = 0;  // As the headers count them, whether or not their bytes were kept.
  uint8_t length_bits = 3;
  BlockCoder coder = BlockCoder::kClassic;
};

// Reused from frame to frame, to keep its memory.
struct FramePackets {
  std::vector<CodedBlock> blocks;  // In the order of their first packets.
  std::vector<Piece> pieces;
  std::string damage;  // The first fault found, if any.

  // The parser's own state.
  std::vector<uint32_t> block_slots;  // By block number: 1 + its index in `blocks`, or 0.
  std::vector<TagNodes> tree_nodes;
  std::vector<uint8_t> packed_headers;
};

// Keeps the pieces of the first `max_layers` layers, and passes over tiles that miss `wanted`, an
// area of the reference grid. A fault ends its tile, and what came before it is kept.
void read_packets(const Layout& layout, const CodestreamIndex& index, uint32_t max_layers, const Rect& wanted,
                  FramePackets& out);

}  // namespace j2kcuda
