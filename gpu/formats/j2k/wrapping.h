// Carries a picture's boxes and its colour over to a transcoded codestream.
#pragma once

#include <j2kcuda/encode_settings.h>

#include <memory>
#include <string>
#include <vector>

#include "formats/j2k/colour/colour_description.h"

namespace j2kcuda {

Container container_of(const FileBoxes& boxes);

// The nearest that a comment, a colour box or caps can say.
StatedColour nearest_stated(const Colour& colour);

struct Wrapping {
  // `layout` is the new codestream's. The source's bytes must outlive this.
  Wrapping(const Header& source, const ColourHint& hint, std::shared_ptr<const Layout> layout,
           Container wanted);

  Container container;
  StatedColour colour;
  std::vector<uint8_t> leading_boxes;
  Bytes trailing_boxes;
  // A marker segment that must precede all other comments, if without it the colours would change.
  std::vector<uint8_t> colour_comment;
  std::string loss;  // Says what does not come through, if anything.
};

}  // namespace j2kcuda
