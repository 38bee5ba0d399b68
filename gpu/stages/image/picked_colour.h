// Components that are shown as they are, whatever the file says they mean.
#pragma once

#include <span>

#include "runtime/error.h"
#include "tables/picture.h"

namespace j2kcuda {

// One or two are grey and alpha, and three or four are RGB and alpha. Throws kBadArgument.
inline Colour picked_colour(std::span<const int> bands, const Canvas& canvas) {
  if (bands.empty() || bands.size() > 4)
    fail(StatusCode::kBadArgument, "bands must be one to four numbers, such as 3,2,1");
  Colour colour{.model = bands.size() < 3 ? ColourModel::kGrey : ColourModel::kRgb, .signal = kSrgbSignal};
  for (const int band : bands) {
    if (band < 0 || band >= std::ssize(canvas.components))
      fail(StatusCode::kBadArgument, "bands names ", band, ", but the picture's are numbered 0 to ",
           canvas.components.size() - 1);
    colour.channels.push_back({band, canvas.components[band].depth});
  }
  if (bands.size() % 2 == 0) colour.alpha = colour.channels.back();
  colour.channels.resize(bands.size() < 3 ? 1 : 3);
  return colour;
}

}  // namespace j2kcuda
