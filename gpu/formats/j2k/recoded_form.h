// The headers of a codestream whose blocks are coded again by the other coder. They are the source's, but
// for the coder, one quality layer in place of many, and packet headers that stand in their packets.
// IMF and broadcast frames also take the progression that IMF wants with the new coder.
#pragma once

#include <optional>

#include "formats/j2k/frame_writer.h"
#include "formats/j2k/wrapping.h"

namespace j2kcuda {

bool is_coded_with(const Layout& layout, Coder coder);

struct RecodedForm {
  struct Target {
    Coder coder;
    uint32_t profile;  // For Rsiz, or for CPF if the coder is HT.
    Container container;
  };

  // `layouts` keeps the new geometry from frame to frame. The source's bytes must outlive this.
  RecodedForm(const Header& source, const ColourHint& hint, const Target& target, HeaderReader& layouts);

  [[nodiscard]] FrameOutline outline() const;

  std::vector<uint8_t> main_header;
  std::vector<std::vector<uint8_t>> tile_headers;
  std::shared_ptr<const Layout> layout;
  std::optional<Wrapping> wrapping;
  std::vector<PacketRange> parts;
  bool tlm;
  bool plt;
};

// A frame that keeps its codestream, in the wrapping's boxes.
std::vector<uint8_t> rewrap(const Header& source, const Wrapping& wrapping);

}  // namespace j2kcuda
