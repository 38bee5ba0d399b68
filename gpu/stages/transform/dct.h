// JPEG's 8x8 DCT (T.81 A.3.3), with its level shift and its quantisation.
#pragma once

#include <span>

#include "runtime/device.h"
#include "tables/dct_tables.h"

namespace j2kcuda {

// The inverse's weight of a frequency in one of a line's first four samples, times 2^13 * sqrt(8). The other
// four mirror them, with the odd frequencies negated. These integers and the two roundings below are what
// libjpeg's accurate integer method amounts to, so the samples are the same as its.
J2K_PORTABLE uint32_t inverse_weight(int sample, int frequency) {
  constexpr int32_t kWeights[4][kDctSide] = {{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
                                             {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
                                             {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
                                             {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363}};
  return static_cast<uint32_t>(kWeights[sample][frequency]);
}
constexpr int kColumnShift = 11;
constexpr int kRowShift = 18;
constexpr int kDctLevelShift = 128;

// Places the coefficients at or after an offset. The samples and the steps are left for later.
DctTables plan_dct(const JpegShape& shape, uint64_t offset = sizeof(DctTables));

// Places the samples at or after an offset, and returns where they end.
uint64_t place_dct_samples(DctTables& tables, uint64_t offset);

// The inverse fills whole blocks. The forward transform repeats a plane's last column and row to fill them.
void inverse_dct_on_host(Workspace frame);
void forward_dct_on_host(Workspace frame);

// The same for a batch on the device. `tiles` has each frame's count.
void launch_inverse_dct(const Batch& batch, std::span<const uint32_t> tiles, CudaStream stream);
void launch_forward_dct(const Batch& batch, std::span<const uint32_t> tiles, CudaStream stream);

}  // namespace j2kcuda
