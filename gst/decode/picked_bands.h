// The `bands` property: components that are shown as they are, whatever the file says they mean.
#pragma once

#include <sstream>

#include "stages/image/picked_colour.h"

namespace j2kcuda::gst {

// One or two are grey and alpha, and three or four are RGB and alpha. Throws.
inline Colour pick_bands(const std::string& list, const Canvas& canvas) {
  std::vector<int> bands;
  std::istringstream in(list);
  for (char comma = ','; comma == ',' && bands.size() < 4;) {
    int band = -1;
    if (!(in >> band) || band < 0) break;
    bands.push_back(band);
    if (!(in >> comma)) return picked_colour(bands, canvas);
  }
  fail(StatusCode::kBadArgument, "bands must be one to four numbers with commas between them, such as 3,2,1");
}

}  // namespace j2kcuda::gst
