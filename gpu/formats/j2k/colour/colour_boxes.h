// What a file's boxes say of its channels and their colours.
#pragma once

#include <optional>

#include "formats/j2k/boxes.h"
#include "tables/picture.h"

namespace j2kcuda {

constexpr Signal kSycc{Signal::kPrimariesBt709, Signal::kTransferSrgb, Signal::kMatrixBt601, true};

struct BoxedColour {
  Colour
      colour;  // All but its signal. With no colour box, its model is grey or RGB by the number of channels.
  bool names_model = false;
  std::optional<Signal> signal;
};

// Throws if the palette or channel boxes contradict the components.
BoxedColour read_colour_boxes(const FileBoxes& boxes, const std::vector<Component>& components);

// The components, or what a palette makes of them, in the file's order.
std::vector<Channel> map_channels(const FileBoxes& boxes, const std::vector<Component>& components);
bool has_signed_palette(const FileBoxes& boxes);

constexpr size_t channels_of(ColourModel model) {
  return model == ColourModel::kGrey ? 1 : model == ColourModel::kCmyk ? 4 : 3;
}

constexpr ColourModel model_of(const Signal& signal) {
  if (signal.matrix != Signal::kMatrixRgb) return ColourModel::kYcbcr;
  const bool is_xyz = signal.primaries == Signal::kPrimariesXyz && signal.transfer == Signal::kTransferCinema;
  return is_xyz ? ColourModel::kXyz : ColourModel::kRgb;
}

}  // namespace j2kcuda
