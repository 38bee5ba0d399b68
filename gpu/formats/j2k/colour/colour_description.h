// Works out what a picture's components mean. All the evidence is weighed here, in the order that
// docs/colour.md gives.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "formats/j2k/header.h"
#include "tables/picture.h"

namespace j2kcuda {

// What a container says of the frames in it, and what the user does.
struct ColourHint {
  std::optional<ColourModel> model;
  std::optional<Signal> signal;
  std::optional<Siting> siting;
  bool is_bgr = false;
  bool is_video = false;
  bool may_hide_full_range = false;  // It says limited range whatever the file says.
  bool is_assumed = false;           // Its model and signal are only what a parser before us assumed.
  double peak_luminance = 0;
  int64_t frame_lines = 0;       // If the codestream is only a field or a stripe of the frame.
  std::optional<Signal> forced;  // The user's word, which outranks every other.

  bool operator==(const ColourHint&) const = default;
};

// The lower of a mastering display's peak and the content's, in cd/m2. 0 if neither can be believed.
double peak_luminance(double of_display, double of_content);

// Throws if the palette or channel boxes contradict the codestream.
Colour describe_colour(const Header& header, const ColourHint& hint = {});

// After the file's palette, with its colours first. Only YCbCr that the file itself names is to be converted.
Bands declared_bands(const Header& header, const ColourHint& hint = {});

// The components that its colours and its alpha are made of.
std::set<int> shown_components(const Colour& colour);

// For a log: what describe_colour finds, and by which evidence.
std::string explain_colour(const Header& header, const ColourHint& hint);
std::string signal_text(const Signal& signal);

// Says what was assumed, if anything. It starts in lower case, and has no full stop.
std::string describe_assumption(const Colour& colour);

}  // namespace j2kcuda
