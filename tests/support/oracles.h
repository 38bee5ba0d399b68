// Other people's codecs, which make the tests' streams and say what they hold.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/image.h"

namespace j2kcuda::test {

struct Size {
  int width = 0;
  int height = 0;
};

struct Coding {
  bool irreversible = false;
  bool component_transform = false;
  int levels = 3;
  Size block{32, 32};
  int progression = 0;  // LRCP, RLCP, RPCL, PCRL, CPRL.
  Size precinct;        // 0 for the largest.
  Size tile;            // 0 for one tile.
  Size tile_offset;
  char tile_parts = 0;  // 'R' or 'C' to split at resolutions or components.
  bool length_markers = false;

  // Classic only.
  int block_style = 0;
  std::vector<float> layer_ratios = {0};  // 0 keeps everything.
  bool packet_markers = false;            // SOP and EPH.
  bool progression_change = false;
  int roi_shift = 0;
  int profile = 0;  // Written as Rsiz, and not enforced.
};

// With OpenJPEG; nothing if it refuses.
std::optional<Blob> try_encode(const Canvas& canvas, const Image& image, const Coding& coding);
Blob encode(const Canvas& canvas, const Image& image, const Coding& coding = {});

// With OpenJPEG, as coded: a file's boxes are ignored. Empty if it refuses.
Image oracle_decode(Bytes bytes, int reduce = 0, int layers = 0, bool may_be_cut = false);

// With OpenJPH's ojph_compress, for unsigned samples of up to 16 bits.
bool has_ht_encoder();
Blob encode_ht(const Canvas& canvas, const Image& image, const Coding& coding = {});

// With its ojph_expand, for one component or three, like those of `shape`.
Image decode_ht(Bytes bytes, Image shape, bool has_component_transform);

}  // namespace j2kcuda::test
