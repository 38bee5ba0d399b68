// The step before the encoder's wavelet for v210, which cannot be read as it lies.
#pragma once

#include <span>

#include "runtime/device.h"
#include "tables/encode_tables.h"

namespace j2kcuda {

// Six pixels take four words of three samples each, in the order Cb Y Cr Y.
J2K_PORTABLE void unpack_pixel(Workspace frame, const Unpacking& unpacking, int x, int y) {
  const auto* words = reinterpret_cast<const uint32_t*>(unpacking.data + y * unpacking.data_pitch);
  const auto unpack = [&](int component, int column, int index) {
    frame.at<uint16_t>(unpacking.planes[component])[size_t{unpacking.pitch} * y + column] =
        static_cast<uint16_t>(words[index / 3] >> (10 * (index % 3)) & 1023);
  };
  unpack(0, x, 2 * x + 1);
  if (x % 2 != 0) return;
  unpack(1, x / 2, 2 * x);
  unpack(2, x / 2, 2 * x + 2);
}

void unpack_on_host(Workspace frame);
void launch_unpacking(const Batch& batch, std::span<const EncodeTables* const> tables, CudaStream stream);

}  // namespace j2kcuda
