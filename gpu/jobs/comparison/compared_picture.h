// One of the two pictures of a comparison: a coded one, or samples in host memory.
#pragma once

#include <vector>

#include "formats/j2k/colour/colour_description.h"
#include "formats/j2k/header.h"
#include "stages/image/rendering.h"

namespace j2kcuda {

struct ComparedShape {
  uint32_t width = 0;
  uint32_t height = 0;
  int depth = 0;
  bool is_signed = false;

  [[nodiscard]] uint64_t samples() const { return uint64_t{width} * height; }
  bool operator==(const ComparedShape&) const = default;
};

// What it points to must stay valid until the comparison has been collected.
struct ComparedPicture {
  // Rows follow each other with no gap. Samples have `sample_bytes()`, and lie `step` samples apart.
  struct HostPlane {
    const uint8_t* data;
    size_t step = 1;
  };

  // Each component at its own size and depth.
  static ComparedPicture as_coded(Header header);
  // Grey, or R, G and B, in 8 bits and with no alpha.
  static ComparedPicture in_srgb(Header header, const Selection& selection, const ColourSettings& settings);

  // What the deepest plane needs: 1, 2 or 4.
  [[nodiscard]] int sample_bytes() const;

  std::vector<ComparedShape> shapes;
  std::vector<HostPlane> planes;  // If there is no rendering.
  Header header;
  std::shared_ptr<const Rendering> rendering;
};

}  // namespace j2kcuda
