// The comment in which our codestreams say what their colours are. For example:
//   j2kcuda colour: model=ycbcr primaries=1 transfer=1 matrix=1 full-range=0
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "formats/exif.h"
#include "runtime/error.h"
#include "tables/picture.h"

namespace j2kcuda {

// Of a picture whose two fields are coded together.
enum class Interlacing { kNone, kUnknownOrder, kTopFieldFirst, kBottomFieldFirst };

// Width and height.
using PixelAspect = std::array<int, 2>;
constexpr PixelAspect kSquarePixels = {1, 1};

struct StatedColour {
  ColourModel model = ColourModel::kRgb;  // Grey, RGB, YCbCr or XYZ.
  Signal signal;
  std::optional<Siting> siting;  // Of subsampled chroma, if it is not the usual one for the signal.
  Interlacing interlacing = Interlacing::kNone;
  int orientation = kUpright;  // As Exif numbers it.
  PixelAspect pixel_aspect = kSquarePixels;

  bool operator==(const StatedColour&) const = default;
};

constexpr std::string_view kColourCommentStart = "j2kcuda colour: ";
// In the order of ColourModel.
constexpr std::array<std::string_view, 4> kStatedModels = {"gray", "rgb", "ycbcr", "xyz"};
constexpr std::array<std::string_view, 4> kStatedScans = {"", " interlaced=yes", " interlaced=top-first",
                                                          " interlaced=bottom-first"};

inline std::string write_colour_comment(const StatedColour& colour) {
  return concat(kColourCommentStart, "model=", kStatedModels.at(static_cast<size_t>(colour.model)),
                " primaries=", colour.signal.primaries, " transfer=", colour.signal.transfer,
                " matrix=", colour.signal.matrix, " full-range=", colour.signal.full_range,
                colour.siting ? concat(" cosited-x=", colour.siting->is_cosited_across,
                                       " cosited-y=", colour.siting->is_cosited_down)
                              : "",
                kStatedScans.at(static_cast<size_t>(colour.interlacing)),
                colour.orientation != kUpright ? concat(" orientation=", colour.orientation) : "",
                colour.pixel_aspect != kSquarePixels
                    ? concat(" pixel-aspect=", colour.pixel_aspect[0], ":", colour.pixel_aspect[1])
                    : "");
}

// `body` is a COM marker segment's. Anything after the known fields is ignored.
inline std::optional<StatedColour> read_colour_comment(Bytes body) {
  constexpr size_t kTextStart = 2 + kColourCommentStart.size();
  if (body.size() < kTextStart ||
      !std::ranges::equal(body.subspan(2, kColourCommentStart.size()), kColourCommentStart))
    return std::nullopt;
  std::string_view text(reinterpret_cast<const char*>(body.data()) + kTextStart, body.size() - kTextStart);
  const auto take = [&](std::string_view word) {
    const bool is_there = text.starts_with(word);
    text.remove_prefix(is_there ? word.size() : 0);
    return is_there;
  };
  const auto take_number = [&](std::string_view name, size_t most_digits, int& number) {
    if (!take(name)) return false;
    const std::string_view digits = text.substr(0, most_digits);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    text.remove_prefix(end - digits.begin());
    return error == std::errc();
  };
  const auto* found = take("model=") ? std::ranges::find_if(kStatedModels, take) : kStatedModels.end();
  Signal signal;
  int full_range = 0;
  if (found == kStatedModels.end() || !take_number(" primaries=", 3, signal.primaries) ||
      !take_number(" transfer=", 3, signal.transfer) || !take_number(" matrix=", 3, signal.matrix) ||
      !take_number(" full-range=", 1, full_range)) {
    return std::nullopt;
  }
  signal.full_range = full_range != 0;
  StatedColour colour{static_cast<ColourModel>(found - kStatedModels.begin()), signal};
  if (int across = 0, down = 0; take_number(" cosited-x=", 1, across) && take_number(" cosited-y=", 1, down))
    colour.siting = Siting{across != 0, down != 0};
  if (const auto* scan = std::find_if(kStatedScans.begin() + 1, kStatedScans.end(), take);
      scan != kStatedScans.end())
    colour.interlacing = static_cast<Interlacing>(scan - kStatedScans.begin());
  if (int number = 0; take_number(" orientation=", 1, number) && number >= 1 && number <= 8)
    colour.orientation = number;
  if (PixelAspect aspect{}; take_number(" pixel-aspect=", 10, aspect[0]) && take_number(":", 10, aspect[1]) &&
                            std::ranges::min(aspect) > 0)
    colour.pixel_aspect = aspect;
  return colour;
}

}  // namespace j2kcuda
