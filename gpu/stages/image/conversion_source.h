// A picture as a conversion reads it, and raw video as such a picture.
#pragma once

#include <optional>
#include <vector>

#include "runtime/geometry.h"
#include "stages/image/pixel_format.h"
#include "stages/image/sampled_picture.h"

namespace j2kcuda {

struct SourceChannel {
  SamplePlace place;  // Sample k belongs to the pixels from k * dx on.
  int bytes = 1;
  Rect samples;   // Those that there are. With none, the channel has the middle value.
  int depth = 8;  // Of its values. The place may hold only their top bits, or else indices into the palette.
  std::vector<uint32_t> palette;
};

struct SourcePicture {
  Rect pixels;
  std::vector<SourceChannel> colours;
  std::optional<SourceChannel> alpha;
  bool premultiplied = false;
  Siting siting;
  bool repeats_chroma = false;
  int levels = 0;  // Wavelet levels that were left out. Each halves chroma's distance from its first pixel.
  Scan scan = Scan::kProgressive;

  static SourcePicture of(const RawFormat& format, bool with_alpha) {
    SourcePicture picture{
        .pixels = {0, 0, format.width, format.height}, .siting = format.siting, .scan = format.scan};
    const auto channel = [&](const SamplePlace& place) {
      return SourceChannel{
          place, format.pixels.bytes, picture.pixels.subsample(place.dx, place.dy), place.depth, {}};
    };
    for (int c = 0; c < format.colours(); ++c) picture.colours.push_back(channel(format.place(c)));
    if (with_alpha && format.components() > format.colours()) picture.alpha = channel(*format.pixels.alpha);
    return picture;
  }
};

// Without its components.
inline SampledPicture sampled_picture_of(const RawFormat& format) {
  const SamplePlace& chroma = format.place(format.colours() - 1);
  return {format.width,
          format.height,
          format.components(),
          chroma.dx / 2,
          chroma.dy / 2,
          (format.height - 1) / chroma.dy,
          ChromaBlend::of(site_of(format.siting.is_cosited_across), site_of(format.siting.is_cosited_down))};
}

// `plane` has `data` and `pitch`.
template <class Plane>
Source source_at(const Plane& plane, const SamplePlace& place, int bytes) {
  return {plane.data + place.offset,
          static_cast<int64_t>(plane.pitch),
          place.step,
          bytes,
          place.shift,
          place.depth};
}

inline Colour colour_of(const RawFormat& format) {
  Colour colour{.model = format.pixels.model, .signal = format.pixels.signal};
  for (int c = 0; c < format.colours(); ++c) colour.channels.push_back({c, format.place(c).depth, {}});
  return colour;
}

}  // namespace j2kcuda
