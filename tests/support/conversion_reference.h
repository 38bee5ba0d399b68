// The conversions of docs/colour.md in double precision, from the standards' own numbers. It shares no
// arithmetic with the product.
#pragma once

#include <optional>

#include "support/colour_reference.h"

namespace j2kcuda::test {

struct VideoKind {
  ColourModel model = ColourModel::kRgb;  // RGB, YCbCr, or for a source X'Y'Z'.
  Signal signal = kSrgbSignal;
  Siting siting = kVideoSiting;
  int depth = 8;  // These three count for the target alone.
  int dx = 1;
  int dy = 1;
};

struct ExactConversion {
  VideoKind from;
  VideoKind to;
  double peak = 10000;       // Of PQ, in cd/m2.
  std::optional<int> field;  // If the picture is one: 0 for the top field.

  // The source is `levels` reductions of a picture of size `full`, whose edges go to those of `content`.
  struct Scaled {
    Rect full;
    int levels = 0;
    int width = 0;
    int height = 0;
    Rect content;
  };
  std::optional<Scaled> scaled;
};

// Knows the primaries of BT.709, P3 with D65 and BT.2020.
Image convert_exactly(const Image& source, const ExactConversion& conversion);

}  // namespace j2kcuda::test
