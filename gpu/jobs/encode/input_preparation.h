// The steps before the encoder's wavelet, for input that cannot be coded as it lies: v210 and whole words are
// unpacked, and colours may have to become cinema X'Y'Z'. Each step makes planes of 16-bit words.
#pragma once

#include "jobs/encode/encode_choices.h"
#include "runtime/arena.h"
#include "stages/bands/band_plan.h"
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
  [[nodiscard]] const std::optional<BandPlan>& bands() const { return bands_; }
  [[nodiscard]] uint64_t bands_offset() const { return bands_offset_; }

 private:
  void unpack_whole_words(const InputFormat& input);
  [[nodiscard]] uint64_t plane_offset(uint64_t first, size_t plane) const;

  bool is_v210_;
  RawFormat unpacked_;               // The input, or the planes that it is unpacked to.
  std::vector<SamplePlace> places_;  // Of all its components.
  size_t pitch_;
  std::optional<BandPlan> bands_;
  std::optional<ConversionPlan> conversion_;
  uint64_t bands_offset_ = 0;
  uint64_t conversion_offset_ = 0;
  uint64_t scratch_ = 0;
  uint64_t unpacked_planes_ = 0;
  uint64_t cinema_planes_ = 0;
};

}  // namespace j2kcuda
