// A block's input and output, and the rule that turns decoded bits into a coefficient.
#pragma once

#include <cstdint>

#include "tables/decode_tables.h"

namespace j2kcuda {

struct BlockView {
  J2K_PORTABLE BlockView(Workspace frame, uint32_t index)
      : task(frame[decode_tables(frame).blocks][index]),
        band(frame[decode_tables(frame).bands][task.band]),
        data(frame.at<uint8_t>(decode_tables(frame).coded_bytes) + task.data),
        segment_lengths(frame[decode_tables(frame).segment_lengths] + task.segments),
        plane(frame.at<uint8_t>(band.offset)) {}

  [[nodiscard]] J2K_PORTABLE size_t index_of(int x, int y) const {
    return task.position + static_cast<size_t>(y) * band.pitch + static_cast<size_t>(x);
  }

  J2K_PORTABLE void store(int x, int y, uint32_t coefficient) const { store(index_of(x, y), coefficient); }
  J2K_PORTABLE void store(size_t index, uint32_t coefficient) const {
    if (band.narrow != 0) {
      reinterpret_cast<uint16_t*>(plane)[index] = static_cast<uint16_t>(coefficient);
    } else {
      reinterpret_cast<uint32_t*>(plane)[index] = coefficient;
    }
  }

  BlockTask task;
  BandTarget band;
  const uint8_t* data;
  const uint32_t* segment_lengths;
  uint8_t* plane;
};

// What the band's plane holds for a sample whose magnitude is known down to bit-plane `plane`, and
// is given in units of that plane: the middle of the interval that is left (T.800 E.1.1, H.1).
// `Word` must hold the full magnitude and one more bit.
template <class Word>
J2K_PORTABLE uint32_t reconstruct(const BandTarget& band, Word magnitude, int plane, bool negative) {
  if (magnitude == 0) return 0;
  magnitude <<= plane;
  if (band.roi_shift != 0 && band.roi_shift < 8 * sizeof(Word) && magnitude >> band.roi_shift != 0) {
    magnitude >>= band.roi_shift;
    plane = plane > band.roi_shift ? plane - band.roi_shift : 0;
  }
  const Word halves = magnitude << 1 | Word{1} << plane;
  if (band.narrow == 0 && band.reversible == 0) {
    return bits_of(static_cast<float>(halves) * band.half_step) | (negative ? 0x80000000U : 0);
  }
  const auto value = static_cast<uint32_t>(halves >> band.reversible);
  return negative ? 0 - value : value;
}

// The lowest bit-plane that the first `passes` passes of a classic block reach.
J2K_PORTABLE int last_plane(const BlockTask& task, int passes) { return task.first_plane - (passes + 1) / 3; }

// OpenJPEG's rate control now and then cuts a block a few bits short, which spoils only the symbol
// after its last pass. Damage, by contrast, seldom leaves the decoder just at the end of the data.
J2K_PORTABLE bool symbol_may_be_cut(const BlockTask& task, int pass, int padding_in_use) {
  return pass + 1 == task.passes && last_plane(task, task.passes) > 0 && padding_in_use > 0 &&
         padding_in_use <= 16;
}

}  // namespace j2kcuda
