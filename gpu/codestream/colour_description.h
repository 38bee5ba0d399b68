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
  int64_t frame_lines = 0;  // If the codestream is only a field or a stripe of the frame.
};

// Throws if the palette or channel boxes contradict the codestream.
Colour describe_colour(const Header& header, const ColourHint& hint = {});

// Takes a user's word over every other. A signal with X'Y'Z' primaries and the cinema transfer function
// makes three channels X'Y'Z', and any other makes X'Y'Z' RGB. Grey, RGB and YCbCr stay what they are.
void override_colour(const Signal& signal, Colour& colour);

}  // namespace j2kcuda
