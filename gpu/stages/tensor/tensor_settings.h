// What tensor a model wants.
#pragma once

#include <j2kcuda/selection.h>

#include <vector>

#include "runtime/geometry.h"
#include "stages/image/resampling.h"
#include "stages/tensor/tensor.h"

namespace j2kcuda {

enum class TensorColours { kRgb, kBgr, kRgba, kGrey };
enum class Normalisation { kAuto, kNone, kUnit, kMeanStd };

constexpr uint32_t kMaxTensorSide = 1 << 16;

struct TensorSettings {
  TensorLayout layout = TensorLayout::kNchw;
  TensorType type = TensorType::kFloat32;
  TensorColours colours = TensorColours::kRgb;
  bool keeps_colorimetry = false;  // Otherwise HDR and wide gamuts become sRGB.

  // Lists are empty, or have a value for each channel of the tensor.
  Normalisation normalisation = Normalisation::kAuto;
  std::vector<double> mean;
  std::vector<double> deviation;
  double net_scale_factor = 0;  // 0 if it is not set.
  std::vector<double> offsets;

  uint32_t width = 0;  // 0 for the crop's.
  uint32_t height = 0;
  Window crop;
  Interpolation interpolation = Interpolation::kBilinear;
  bool maintain_aspect_ratio = false;
  bool symmetric_padding = false;
  bool is_mirrored = false;
  double pad_value = 0;  // A grey from 0 to 255, normalised as the picture is.

  [[nodiscard]] int channels() const {
    return colours == TensorColours::kGrey ? 1 : colours == TensorColours::kRgba ? 4 : 3;
  }

  // Throws kBadArgument, with the names of the element's properties, unless they make sense together.
  void check() const;

  // What a channel's values become: `gain` times the sample plus `bias`, for samples up to `largest`.
  // `zero` is the sample that stands for 0, if they were signed.
  struct Scaling {
    double gain = 1;
    double bias = 0;
  };
  [[nodiscard]] Scaling scaling(int channel, double largest, double zero = 0) const;
  // Whether the tensor is to hold the very values of samples of that depth.
  [[nodiscard]] bool keeps_values(int depth) const;
};

// Where a picture goes in its item.
struct TensorPlacement {
  // Throws kBadArgument if the crop misses the picture.
  TensorPlacement(const TensorSettings& settings, int64_t picture_width, int64_t picture_height);

  Rect picture;  // These two are in full-size pixels.
  Rect crop;
  TensorShape shape;
  Rect content;
};

}  // namespace j2kcuda
