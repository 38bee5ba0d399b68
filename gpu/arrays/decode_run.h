// Decodes a list of pictures: several threads read and submit them, and the caller's collects.
#pragma once

#include "arrays/array.h"
#include "arrays/source.h"

namespace j2kcuda::arrays {

enum class OnError {
  kStop,  // Pictures that have not been begun then end as kCancelled.
  kGoOn,
};

struct DecodeRun {
  std::span<const Origin> origins;
  Picture wanted;  // What all have in common.
  bool reads_in_part = false;
  uint64_t max_pixels = limits::kDefaultMaxPixels;
  OnError on_error = OnError::kStop;
  Interrupt is_interrupted;

  // These are called for each picture on a reading thread, and may throw Error. The first may choose its
  // selection, and the second must set its destination.
  std::function<void(size_t index, const Header&, Picture&)> select;
  std::function<void(size_t index, const PictureInfo&, Picture&)> place;
};

std::vector<Outcome> run_decoding(Station& station, const DecodeRun& run);

}  // namespace j2kcuda::arrays
