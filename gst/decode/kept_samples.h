// Whether an encoder downstream gets the whole picture.
#pragma once

#include <string>

#include "decode/output_choice.h"
#include "formats/j2k/colour/colour_description.h"

namespace j2kcuda::gst {

// These say what would be lost, as a clause. They are empty if nothing would.

// In any raw video.
inline std::string lost_bands(const Canvas& canvas, const Colour& colour, bool are_picked) {
  if (colour.model > ColourModel::kXyz || colour.romm) return "no video format has its colour space";
  const bool is_signed = canvas.components.front().is_signed;
  if (std::ranges::any_of(canvas.components, [&](const Component& c) { return c.is_signed != is_signed; }))
    return "only some of its bands are signed";
  return !are_picked && shown_components(colour).size() < canvas.components.size()
             ? concat("no video format has its ", canvas.components.size(), " bands")
             : "";
}

// Whether the format has the picture's own bands, and no more.
inline bool has_same_bands(const Colour& colour, const PixelFormat& format) {
  return format.model == (colour.model == ColourModel::kXyz ? ColourModel::kRgb : colour.model) &&
         (format.alpha && !format.alpha_is_padding) == colour.alpha.has_value();
}

// In the format that was chosen.
inline std::string changed_samples(const OutputWish& wish, const PixelFormat& format) {
  const Colour& colour = wish.colour;
  const auto is_kept = [&](const Channel& channel, const SamplePlace& place) {
    const Component& component = wish.shape.parts.front().components[channel.component];
    return channel.depth == place.depth && component.dx == place.dx * wish.placed.grid.dx &&
           component.dy == place.dy * wish.placed.grid.dy;
  };
  if (colour.premultiplied) return "its colours are multiplied by its alpha";
  bool are_kept = has_same_bands(colour, format) && (!colour.alpha || is_kept(*colour.alpha, *format.alpha));
  for (size_t c = 0; c < colour.channels.size(); ++c)
    are_kept &= c < format.colours.size() && is_kept(colour.channels[c], format.colours[c]);
  return are_kept ? "" : "no video format has its bit depths and subsampling";
}

}  // namespace j2kcuda::gst
