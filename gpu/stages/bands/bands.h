// The stage that moves samples without changing their values: between planes and an array of any number of
// bands. On the way it can repeat subsampled bands, look up a palette, and check that the samples fit a
// depth.
#pragma once

#include <span>

#include "runtime/device.h"
#include "runtime/workspace.h"

namespace j2kcuda {

// The words of one band.
struct BandWords {
  uint8_t* data;
  int64_t pitch;
  int32_t step;   // Bytes from one sample to the next.
  int32_t bytes;  // 1, 2 or 4.
  int32_t columns;
  int32_t rows;

  [[nodiscard]] J2K_PORTABLE uint8_t* at(int x, int y) const { return data + y * pitch + int64_t{x} * step; }
};

struct BandCopy {
  BandWords from;
  BandWords to;
  bool is_signed;  // The source's words.
  // Output x is the source's sample (left + x) / dx, or the nearest that there is. Rows go likewise.
  int32_t left;
  int32_t top;
  int32_t dx;
  int32_t dy;
  Table<uint32_t> palette;  // It may be empty.
  // Unless it is 0, the samples must fit so many bits, and signed ones are raised by half their range.
  int32_t checked_depth;
};

// The stage's part of a workspace starts with it.
struct BandTables {
  Table<BandCopy> copies;
  int32_t width;  // The most of any output.
  int32_t height;
  uint32_t* misfit;  // Set to 1 if a sample fails its check.

  [[nodiscard]] J2K_PORTABLE int64_t samples() const { return int64_t{width} * height * copies.count; }
};

J2K_PORTABLE int64_t read_band(const BandCopy& copy, int x, int y) {
  const uint8_t* word = copy.from.at(clamp_to((copy.left + x) / copy.dx, 0, copy.from.columns - 1),
                                     clamp_to((copy.top + y) / copy.dy, 0, copy.from.rows - 1));
  const int64_t bits = copy.from.bytes == 1   ? *word
                       : copy.from.bytes == 2 ? *reinterpret_cast<const uint16_t*>(word)
                                              : *reinterpret_cast<const uint32_t*>(word);
  const int64_t sign = copy.is_signed ? int64_t{1} << (8 * copy.from.bytes - 1) : 0;
  return (bits ^ sign) - sign;
}

J2K_PORTABLE void copy_band_sample(Workspace frame, const BandTables& tables, uint32_t band, int x, int y) {
  const BandCopy& copy = frame[tables.copies][band];
  if (x >= copy.to.columns || y >= copy.to.rows) return;
  int64_t value = read_band(copy, x, y);
  if (copy.palette.count > 0)
    value =
        frame[copy.palette][clamp_to(static_cast<int>(value), 0, static_cast<int>(copy.palette.count) - 1)];
  if (copy.checked_depth > 0) {
    value += copy.is_signed ? 1 << (copy.checked_depth - 1) : 0;
    if (value >> copy.checked_depth != 0) *tables.misfit = 1;
  }
  store_sample(copy.to.at(x, y), copy.to.bytes, static_cast<uint32_t>(value));
}

void copy_bands_on_host(Workspace frame);

// `tables` are host copies of the frames' tables. A frame with none is passed over.
void launch_band_copies(const Batch& batch, std::span<const BandTables* const> tables, CudaStream stream);

}  // namespace j2kcuda
