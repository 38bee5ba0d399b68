// The rendering of each codestream of a frame, and its rows in the output.
#pragma once

#include <memory>
#include <vector>

#include "decode/output_choice.h"

namespace j2kcuda::gst {

struct PartOutput {
  Placement placement;
  std::shared_ptr<const Rendering> rendering;
};

// A scaled picture leaves out as many as `most_levels` wavelet levels in all.
std::vector<PartOutput> render_parts(const OutputWish& wish, const OutputChoice& choice,
                                     uint32_t most_levels);

}  // namespace j2kcuda::gst
