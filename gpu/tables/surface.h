// An uncompressed picture in memory: what decoding writes to, and what encoding and inference read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace j2kcuda {

// It owns nothing. The memory must be aligned to its samples, and stay valid until the job has been
// collected.
struct Surface {
  struct Plane {
    uint8_t* data = nullptr;
    size_t pitch = 0;
  };
  std::vector<Plane> planes;
  bool on_device = false;
};

}  // namespace j2kcuda
