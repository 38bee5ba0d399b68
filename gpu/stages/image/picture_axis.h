// Where the samples of a conversion's source and target lie along one axis.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "stages/image/resampling.h"
#include "stages/image/scaling.h"

namespace j2kcuda {

// One axis of a channel: `count` samples from number `first` on, with `spacing` pixels from one to the next.
struct SampleLine {
  int64_t first = 0;
  int64_t count = 0;
  int spacing = 1;
};

// One axis of the picture, or of one of its fields.
struct PictureAxis {
  int64_t first_pixel = 0;
  int64_t pixels = 0;
  int outputs = 0;
  bool is_halved = false;  // The target's chroma is.
  // Chroma that is halved on both sides need never be at full resolution, if colour does not go through
  // light.
  bool may_keep_chroma = false;
  bool is_cosited = false;
  bool is_target_cosited = false;
  int levels = 0;
  std::optional<int> field;
  std::optional<Spacing> scaling;

  // How far a sample lies past its first pixel. A field's chroma stays where the frame has it.
  [[nodiscard]] double site_of(int spacing, bool cosited, int left_out) const {
    const double in_frame = cosited ? 0 : std::ldexp((spacing - 1) / 2.0, -left_out);
    return field ? (*field * (spacing - 1) + in_frame) / 2 : in_frame;
  }
  [[nodiscard]] float site(int spacing) const {
    return static_cast<float>(std::nearbyint(4 * site_of(spacing, is_cosited, levels)) / 4);
  }
  [[nodiscard]] float target_site(int spacing) const {
    return static_cast<float>(site_of(spacing, is_target_cosited, 0));
  }

  [[nodiscard]] bool keeps(int spacing) const {
    return may_keep_chroma && spacing == 2 && is_cosited == is_target_cosited && first_pixel % 2 == 0 &&
           !scaling;
  }

  // Whether the last pass can read the samples as they lie.
  [[nodiscard]] bool is_covered_by(const SampleLine& line) const {
    const int64_t lacking = ceil_div(pixels, line.spacing) - line.count;
    return !scaling && line.first * line.spacing == first_pixel &&
           (lacking == 0 || (lacking == 1 && field && line.spacing == 2));
  }

  // Interpolation needs a sample more on either side of a window.
  [[nodiscard]] SampleLine needed(const SampleLine& held, bool repeats) const {
    const int64_t margin =
        held.spacing == 1 || keeps(held.spacing) || (repeats && !is_halved && !scaling) ? 0 : 1;
    const auto sample = [&](int64_t number) {
      return std::clamp(number, held.first, held.first + held.count - 1);
    };
    const int64_t begin = sample(first_pixel / held.spacing - margin);
    return {begin, sample((first_pixel + pixels - 1) / held.spacing + margin) + 1 - begin, held.spacing};
  }

  // To a grid of the target that has a sample for every `spacing` pixels.
  [[nodiscard]] FilterWeights weigh(const SampleLine& line, int spacing, bool repeats) const {
    const Spacing pixel = scaling.value_or(Spacing{static_cast<double>(first_pixel), 1});
    const bool takes_one = repeats && !is_halved && !scaling;
    const double from = takes_one ? (line.spacing - 1) / 2.0 : site(line.spacing);
    return weigh_samples(
        (pixel.at(target_site(spacing)) - from) / line.spacing - static_cast<double>(line.first),
        pixel.step * spacing / line.spacing, static_cast<int>(line.count),
        static_cast<int>(ceil_div(outputs, spacing)),
        takes_one ? Interpolation::kNearest : Interpolation::kAntialias);
  }

  // Chroma that was kept is repeated for both of its pixels, so their mean gives it back.
  void set_filter(bool is_kept, float (&weights)[3]) const {
    const float site = is_kept ? 0.5F : target_site(2);
    if (!is_halved) return;
    weights[0] = site == 0 ? 0.25F : 0;
    weights[1] = site == 0 ? 0.5F : 1 - site;
    weights[2] = site == 0 ? 0.25F : site;
  }
};

}  // namespace j2kcuda
