// Writes what is the same in every frame of a stream: the main header, and a file's leading boxes.
#pragma once

#include <vector>

#include "formats/j2k/colour/colour_comment.h"
#include "formats/j2k/parameters.h"
#include "io/byte_writer.h"

namespace j2kcuda {

// One coding and one quantisation for all tiles and components, with the origin at 0.
struct CodestreamParameters {
  Canvas canvas;
  uint32_t rsiz = 0;
  int64_t tile_width = 0;
  int64_t tile_height = 0;
  CodingStyle style;
  Progression order = Progression::kLrcp;
  int layers = 1;
  bool component_transform = false;
  int guard_bits = 0;
  std::vector<Quantisation::Step> steps;  // By subband.
  StatedColour colour;
  bool states_colour = true;
  bool last_resolution_last = false;  // As 4K cinema has it, by a POC.
  bool part_per_component = false;
  bool tlm = false;
  bool plt = false;
  bool sop = false;
  bool eph = false;
  // Only a file holds these.
  std::vector<uint8_t> icc_profile;
  std::array<double, 2> pixels_per_metre{};
  bool has_plain_bands = false;  // The components after the colours are no alpha.

  [[nodiscard]] bool is_ht() const { return (style.block_style & kHighThroughput) != 0; }
};

// What CAP says of a codestream whose blocks are all HT, with one HT set each (T.814 A.3).
struct HtCapabilities {
  // Level 1 is the finest.
  void add_subband(int planes, int level, bool reversible);
  void write(ByteWriter& out) const;

  int magnitude_bound = 8;
  bool is_irreversible = false;
  bool has_region = false;        // RGN.
  bool is_heterogeneous = false;  // Tile-part headers have coding parameters.
};

// One colour box. JP2 knows only grey, sYCC, sRGB and ICC profiles, so there the comment must say the rest.
void write_colour_box(const StatedColour& colour, Bytes icc_profile, bool is_jph, ByteWriter& out);

void write_colour_segment(const StatedColour& colour, ByteWriter& out);

// Up to where TLM and the first tile-part would follow.
std::vector<uint8_t> write_main_header(const CodestreamParameters& parameters);

// Those before the codestream box.
std::vector<uint8_t> write_file_boxes(const CodestreamParameters& parameters);

}  // namespace j2kcuda
