// The steps before the encoder's wavelet, for input that cannot be coded as it lies: v210, and colours that
// must become cinema X'Y'Z'. Each makes three planes of 16-bit words.
#pragma once

#include <array>

#include "jobs/encode/encode_choices.h"
#include "runtime/arena.h"
#include "stages/image/conversion_plan.h"
#include "tables/surface.h"

namespace j2kcuda {

class InputPreparation {
 public:
  // Throws kBadArgument for a signal that has no plain mapping to cinema.
  InputPreparation(const InputFormat& input, bool converts_to_cinema);

  // The first takes room in the upload, and the second behind it.
  void place_tables(Arena& arena);
  void place_planes(Arena& arena);

  // Sets the sources of a frame's tables at `to`, whose workspace lies at `base`.
  void write(const Surface& input, uint8_t* to, uint8_t* base) const;

  [[nodiscard]] const std::optional<ConversionPlan>& conversion() const { return conversion_; }
  [[nodiscard]] uint64_t conversion_offset() const { return conversion_offset_; }

 private:
  using Planes = std::array<uint64_t, 3>;

  bool unpacks_;
  RawFormat unpacked_;  // The input, or the planes of v210.
  size_t pitch_;
  std::optional<ConversionPlan> conversion_;
  uint64_t conversion_offset_ = 0;
  uint64_t scratch_ = 0;
  Planes unpacked_planes_{};
  Planes cinema_planes_{};
};

}  // namespace j2kcuda
