// The comment in which our codestreams say what their colours are. For example:
//   j2kcuda colour: model=ycbcr primaries=1 transfer=1 matrix=1 full-range=0
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/error.h"
#include "runtime/picture.h"

namespace j2kcuda {

struct StatedColour {
  ColourModel model = ColourModel::kRgb;  // Grey, RGB, YCbCr or XYZ.
  Signal signal;

  bool operator==(const StatedColour&) const = default;
};

constexpr std::string_view kColourCommentStart = "j2kcuda colour: ";
// In the order of ColourModel.
constexpr std::array<std::string_view, 4> kStatedModels = {"gray", "rgb", "ycbcr", "xyz"};

inline std::string write_colour_comment(const StatedColour& colour) {
  return concat(kColourCommentStart, "model=", kStatedModels.at(static_cast<size_t>(colour.model)),
                " primaries=", colour.signal.primaries, " transfer=", colour.signal.transfer,
                " matrix=", colour.signal.matrix, " full-range=", colour.signal.full_range);
}

// `body` is a COM marker segment's. Anything after the known fields is ignored.
inline std::optional<StatedColour> read_colour_comment(Bytes body) {
  constexpr size_t kTextStart = 2 + kColourCommentStart.size();
  if (body.size() < kTextStart ||
      !std::ranges::equal(body.subspan(2, kColourCommentStart.size()), kColourCommentStart))
    return std::nullopt;
  const std::string text(body.begin() + kTextStart, body.end());
  std::array<char, 8> model{};
  Signal signal;
  int full_range = 0;
  if (std::sscanf(text.c_str(), "model=%7s primaries=%3d transfer=%3d matrix=%3d full-range=%1d",
                  model.data(), &signal.primaries, &signal.transfer, &signal.matrix, &full_range) != 5) {
    return std::nullopt;
  }
  signal.full_range = full_range != 0;
  const auto* found = std::ranges::find(kStatedModels, std::string_view(model.data()));
  if (found == kStatedModels.end()) return std::nullopt;
  return StatedColour{static_cast<ColourModel>(found - kStatedModels.begin()), signal};
}

}  // namespace j2kcuda
