// How pictures of one kind become items of a tensor.
#pragma once

#include <array>

#include "stages/image/conversion_plan.h"
#include "stages/tensor/reduction.h"
#include "stages/tensor/tensor_settings.h"

namespace j2kcuda {

struct TensorPlan {
  // The settings must have been checked. Throws kBadArgument if the crop misses the picture. The peak is a PQ
  // picture's, in cd/m2, if it is known. Samples that were signed have been raised by half their range.
  TensorPlan(const TensorSettings& settings, const RawFormat& input, const Reduction& reduction,
             double peak_luminance = 0, bool was_signed = false);

  // For an item of zeros, which needs no picture.
  [[nodiscard]] TensorPlan blank() const;

  TensorPlacement placement;
  // HDR, wide gamuts and interlaced 4:2:0 first become planes of this format. Otherwise it is the input's.
  std::optional<ConversionPlan> conversion;
  RawFormat format;
  TensorTask task{};  // Without its addresses and offsets.
  std::array<FilterWeights, 2> across;
  std::array<FilterWeights, 2> down;
};

}  // namespace j2kcuda
