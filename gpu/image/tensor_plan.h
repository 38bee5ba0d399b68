// How pictures of one kind become items of a tensor.
#pragma once

#include <array>

#include "image/pixel_format.h"
#include "image/reduction.h"
#include "image/tensor_settings.h"

namespace j2kcuda {

struct TensorPlan {
  // The settings must have been checked. Throws kBadArgument if the crop misses the picture.
  TensorPlan(const TensorSettings& settings, const RawFormat& format, const Reduction& reduction);

  // For an item of zeros, which needs no picture.
  [[nodiscard]] TensorPlan blank() const;

  TensorPlacement placement;
  TensorTask task{};  // Without its addresses and offsets.
  std::array<FilterWeights, 2> across;
  std::array<FilterWeights, 2> down;
};

}  // namespace j2kcuda
