// Tier 2 of encoding. Writes a frame's packet headers (T.800 B.10) from the records of its blocks, and lists
// the bytes of each packet's body.
#pragma once

#include <span>
#include <vector>

#include "formats/j2k/layout.h"
#include "tables/encode_tables.h"

namespace j2kcuda {

// What the block stage gives: a record for each block and layer, and all blocks' bytes in their order.
struct CodedBlocks {
  const BlockRecord* records;
  const uint8_t* bodies;
  const uint32_t* offsets = nullptr;  // Of each block's bytes, if they lie in another order.
  // With one layer of HT blocks that may have refinement passes: the bytes of those blocks' cleanup passes.
  const uint16_t* cleanup_bytes = nullptr;
};

// The most bit-planes of a subband that a packet header is written for.
constexpr int kMaxWrittenPlanes = 128;

// Reused from frame to frame.
class PacketWriter {
 public:
  // Where a packet ends in `headers` and in `runs`.
  struct Written {
    uint32_t header_end;
    uint32_t runs_end;
    uint32_t body_bytes;
  };

  // Each header is made up to `slack` bytes longer than it need be, by wider length fields.
  void write(const Layout& layout, CodedBlocks blocks, int slack);

  std::vector<Written> packets;  // Parallel to the layout's.
  std::vector<uint8_t> headers;
  std::vector<Bytes> runs;

 private:
  class Frame;

  struct Node {
    uint8_t value;
    uint8_t sent;  // How far the reader has been told that the value reaches; one more if it is known.
  };

  std::vector<uint32_t> offsets_;
  std::vector<uint8_t> length_bits_;
  std::vector<Node> inclusion_;
  std::vector<Node> missing_planes_;
};

}  // namespace j2kcuda
