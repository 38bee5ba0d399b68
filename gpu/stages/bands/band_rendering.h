// A picture as an array: any of its bands, at one size, with their own values.
#pragma once

#include <span>

#include "stages/image/rendering.h"

namespace j2kcuda {

struct BandSet {
  // Throws kBadArgument for a pick that the picture does not have. With no picks it has all bands.
  BandSet(const Canvas& canvas, Bands all, std::span<const int> picks, const Selection& selection);

  struct Band {
    Channel channel;
    bool is_signed = false;
    std::optional<int> rgb;  // Which of the colours it is, if it is converted from YCbCr.
  };
  std::vector<Band> bands;
  std::optional<Colour> ycbcr;  // If a band needs it.
  PixelGrid grid;               // A pixel for each sample of the finest band.
};

// The bands lie in words of `bytes`, which must hold them: side by side, or in a plane each.
Rendering render_bands(const Canvas& canvas, const BandSet& set, const Selection& selection, int bytes,
                       bool interleaved);

}  // namespace j2kcuda
