// Works out what a picture's components mean, from its boxes, its codestream and its container.
#pragma once

#include <optional>

#include "codestream/header.h"
#include "runtime/picture.h"

namespace j2kcuda {

// What a container says of the frames in it.
struct ColourHint {
  std::optional<ColourModel> model;
  std::optional<Signal> signal;
};

// Throws if the palette or channel boxes contradict the codestream.
Colour describe_colour(const Header& header, const ColourHint& hint = {});

}  // namespace j2kcuda
