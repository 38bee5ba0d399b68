// Where a decoder or an encoder works, and within what limits.
#pragma once

#include <cstdint>

struct CUctx_st;
struct CUstream_st;

namespace j2kcuda {

enum class Backend { kCuda, kCpu };

struct Options {
  // There is no fallback: with kCuda and no usable GPU the constructor throws.
  Backend backend = Backend::kCuda;
  int device_id = 0;
  // A CUcontext that outlives its user; null for the device's primary one, which the CUDA runtime uses.
  CUctx_st* context = nullptr;
  // Caps the working memory, and reserves none. A batch that needs more runs in parts.
  uint64_t max_device_memory = uint64_t{4} << 30;
  uint64_t max_pixels = uint64_t{1} << 28;
};

}  // namespace j2kcuda
