// Where a stream's code-blocks have their bytes.
#pragma once

#include "formats/j2k/header.h"
#include "formats/j2k/packets/packets.h"

namespace j2kcuda::test {

// Points into the stream's bytes.
struct ParsedStream {
  explicit ParsedStream(Bytes bytes) : header(HeaderReader().read(bytes)) {
    read_packets(*header.layout, header.index, UINT32_MAX, header.layout->size.canvas.area, packets);
  }

  [[nodiscard]] std::vector<Piece> pieces_of(const CodedBlock& block) const {
    std::vector<Piece> pieces;
    for (uint32_t at = block.first_piece; at != Piece::kNone; at = pieces.back().next)
      pieces.push_back(packets.pieces[at]);
    return pieces;
  }

  Header header;
  FramePackets packets;
};

}  // namespace j2kcuda::test
