// Which colours the decoder gives a downstream that takes this or that colorimetry.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decode/decoder_settings.h"
#include "decode/named_colour.h"
#include "stages/image/pixel_format.h"

namespace j2kcuda::gst {

// What an encoder downstream has asked for.
enum class Keeps { kPicture, kBands, kSamples };

// What one of downstream's structures says of colour.
struct ColourOffer {
  explicit ColourOffer(const GstStructure* offer);

  bool insists = false;  // On one of these.
  std::vector<std::pair<std::string, Signal>> colorimetries;
  bool names_components;
  bool names_depth;
  bool names_xyz;
  bool takes_only_xyz;
  Keeps keeps;
  bool takes_alpha_carrier = false;

  [[nodiscard]] bool names_carrier() const { return names_components || names_depth; }
};

struct ColourChoice {
  Signal signal;
  std::string colorimetry;  // For the caps.
  int cost = 0;
};

class OutputColours {
 public:
  // `offers` are all of downstream's, in its order.
  OutputColours(const Colour& colour, const PictureSettings& settings, std::span<const ColourOffer> offers,
                const NamedColour& named);

  // A consumer that names the carrier wants the samples unchanged.
  [[nodiscard]] bool keeps_samples() const { return keeps_samples_; }

  // A consumer that names a colorimetry wants a picture, whatever else it names.
  [[nodiscard]] Keeps keeps() const { return keeps_; }

  // Grey, RGB, YCbCr, or X'Y'Z' if that is to stay raw.
  [[nodiscard]] ColourModel model_for(const ColourOffer& offer) const;

  // Nothing if the picture can truly be none of the offer's colorimetries.
  [[nodiscard]] std::optional<ColourChoice> choose(const ColourOffer& offer, const PixelFormat& format,
                                                   int lines) const;

  [[nodiscard]] ColourMapping mapping_for(const ColourOffer& offer, const Signal& signal) const;

  // A warning, if an element downstream will give the samples a label that is not theirs.
  [[nodiscard]] std::string unmet_wish(const ColourOffer& offer, const Signal& signal) const;

 private:
  [[nodiscard]] Signal own_signal(ColourModel model, const PixelFormat& format) const;
  [[nodiscard]] Signal natural_signal(const Signal& look, const PixelFormat& format, int lines) const;
  [[nodiscard]] std::optional<ColourChoice> follow(const std::string& name, const Signal& wanted,
                                                   const Signal& own, const PixelFormat& format,
                                                   int lines) const;

  const Colour& colour_;
  const PictureSettings& settings_;
  const Keeps keeps_;
  const bool applies_profile_;
  const ColourMapping own_;  // With no wish from downstream, and X'Y'Z' raw.
  bool keeps_samples_;
  bool has_named_components_;
  std::optional<ColourOffer> named_;        // Perhaps behind elements that take anything.
  const ColourOffer* preferred_ = nullptr;  // That one, if it is to be followed.
};

}  // namespace j2kcuda::gst
