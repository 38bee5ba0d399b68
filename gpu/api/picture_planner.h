// Turns the public description of a picture into a decoder's request.
#pragma once

#include <j2kcuda/decoder.h>

#include "jobs/decode/decode_plan.h"

namespace j2kcuda {

// It keeps what the next picture may have in common with the last, so it is for one thread at a time. All
// methods throw Error.
class PicturePlanner {
 public:
  Header read(const Picture& picture, uint64_t max_pixels);

  // These take the picture's header. `inspect` needs no destination.
  PictureInfo inspect(const Header& header, const Picture& picture);
  DecodeRequest request(Header header, const Picture& picture);
  // The bodies of the tile-parts that decoding will read.
  std::vector<Bytes> needed_bytes(const Header& header, const Picture& picture);

  // What kSrgb shows.
  static Colour colour_of(const Header& header, const Picture& picture);

 private:
  const ColourMapping& map_to_srgb(const Colour& colour, CinemaWhite white);
  Rendering render(const Header& header, const Picture& picture, int bits, SampleLayout layout);

  HeaderReader headers_;
  Colour mapped_colour_;
  CinemaWhite mapped_white_{};
  std::optional<ColourMapping> mapping_;
};

}  // namespace j2kcuda
