// The boxes of a JP2 or JPH file (T.800 annex I, T.814 annex D) that bear on the picture.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/byte_reader.h"

namespace j2kcuda {

constexpr uint32_t box_type(std::string_view name) {
  uint32_t type = 0;
  for (const char letter : name) type = type << 8 | static_cast<uint8_t>(letter);
  return type;
}

// GStreamer's openjpegenc writes the type backwards.
constexpr bool is_codestream_box(uint32_t type) {
  return type == box_type("jp2c") || type == box_type("c2pj");
}

// The contents of each box; empty where it is absent.
struct FileBoxes {
  uint32_t brand = 0;
  std::vector<Bytes> colour_specifications;
  Bytes palette;
  Bytes component_mapping;
  Bytes channel_definition;
  Bytes codestream;
  Bytes leading;   // All boxes before the codestream box.
  Bytes trailing;  // All that follows it.
  bool has_codestream_box = false;
};

struct FileBox {
  uint32_t type;
  Bytes contents;
};

// A box that claims more than there is gets what there is: the file is cut.
FileBox take_box(ByteReader& in);

// As many of the bytes as are whole boxes.
Bytes whole_boxes(Bytes bytes);

// Takes a whole file, a lone codestream box or a bare codestream. Throws if there is no codestream.
FileBoxes read_boxes(Bytes bytes);

}  // namespace j2kcuda
