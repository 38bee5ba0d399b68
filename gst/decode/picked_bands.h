// The `bands` property: components that are shown as they are, whatever the file says they mean.
#pragma once

#include <sstream>

#include "runtime/error.h"
#include "tables/picture.h"

namespace j2kcuda::gst {

// One or two are grey and alpha, and three or four are RGB and alpha. Throws.
inline Colour pick_bands(const std::string& list, const Canvas& canvas) {
  std::vector<Channel> channels;
  std::istringstream in(list);
  for (char comma = ','; comma == ',' && channels.size() < 4;) {
    int band = -1;
    if (!(in >> band) || band < 0) break;
    if (band >= std::ssize(canvas.components))
      fail(StatusCode::kBadArgument, "bands names ", band, ", but the picture's are numbered 0 to ",
           canvas.components.size() - 1);
    channels.push_back({band, canvas.components[band].depth});
    if (in >> comma) continue;
    Colour colour{.model = channels.size() < 3 ? ColourModel::kGrey : ColourModel::kRgb,
                  .signal = kSrgbSignal};
    if (channels.size() % 2 == 0) colour.alpha = channels.back();
    channels.resize(channels.size() < 3 ? 1 : 3);
    colour.channels = std::move(channels);
    return colour;
  }
  fail(StatusCode::kBadArgument, "bands must be one to four numbers with commas between them, such as 3,2,1");
}

}  // namespace j2kcuda::gst
