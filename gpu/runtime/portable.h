// Marks and helpers for code that is compiled for both the host and the device.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define J2K_PORTABLE __host__ __device__ __forceinline__
#define J2K_STAGE __device__ __forceinline__
#else
#define J2K_PORTABLE inline
// Stage code that is device code under nvcc, and so may call what kernels pass to it.
#define J2K_STAGE inline
#endif

#ifdef __CUDA_ARCH__
#define J2K_UNROLL _Pragma("unroll")
#else
#define J2K_UNROLL
#endif

// For the host's per-block loops: all that they call is inlined, and there is a second copy for
// processors with the newer shift and bit-count instructions.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define J2K_HOT [[gnu::flatten, gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define J2K_HOT [[gnu::flatten]]
#endif

namespace j2kcuda {

J2K_PORTABLE uint32_t bits_of(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

J2K_PORTABLE float float_of(uint32_t bits) {
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Damaged data can overflow any sum; it must then give wrong samples, not undefined behaviour.
J2K_PORTABLE int32_t wrapping_add(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

J2K_PORTABLE int32_t wrapping_subtract(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) - static_cast<uint32_t>(b));
}

// The number of bits that a value needs.
J2K_PORTABLE int width_of(uint32_t value) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(static_cast<int>(value));
#else
  return value == 0 ? 0 : 32 - __builtin_clz(value);
#endif
}

J2K_PORTABLE uint32_t magnitude_of(int32_t value) {
  return static_cast<uint32_t>(value < 0 ? -value : value);
}

template <class T>
J2K_PORTABLE T larger(T a, T b) {
  return a > b ? a : b;
}

template <class T>
J2K_PORTABLE T clamp_to(T value, T low, T high) {
  const T raised = value > low ? value : low;  // A NaN becomes `low`.
  return raised < high ? raised : high;
}

J2K_PORTABLE float clamp_to_unit(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return clamp_to(value, 0.0F, 1.0F);
#endif
}

// Rounds to nearest, ties to even, and saturates.
J2K_PORTABLE int32_t round_to_int(float value) {
#ifdef __CUDA_ARCH__
  return __float2int_rn(value);
#else
  return static_cast<int32_t>(std::lrintf(clamp_to(value, -2147483648.0F, 2147483520.0F)));
#endif
}

J2K_PORTABLE int32_t round_to_int(double value) {
#ifdef __CUDA_ARCH__
  return __double2int_rn(value);
#else
  return static_cast<int32_t>(std::lrint(clamp_to(value, -2147483648.0, 2147483647.0)));
#endif
}

// The integer nearest to a value that is not negative times a factor, both below 2^23. The device takes the
// factor's bits for a subnormal number, so that one multiplication rounds and leaves the integer's bits.
J2K_PORTABLE uint32_t nearest_multiple(float value, uint32_t factor) {
#ifdef __CUDA_ARCH__
  return bits_of(__fmul_rn(value, float_of(factor)));
#else
  return static_cast<uint32_t>(std::lrint(double{value} * factor));
#endif
}

// Of a value that is not negative. The device's own function spends more on subnormal numbers than on the
// rest.
J2K_PORTABLE float binary_logarithm(float value) {
#ifdef __CUDA_ARCH__
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return std::log2(value);
#endif
}

// Writes the low 1, 2 or 4 bytes of a value, at an address aligned to that size.
J2K_PORTABLE void store_sample(uint8_t* at, int bytes, uint32_t value) {
  if (bytes == 1) {
    *at = static_cast<uint8_t>(value);
  } else if (bytes == 2) {
    *reinterpret_cast<uint16_t*>(at) = static_cast<uint16_t>(value);
  } else {
    *reinterpret_cast<uint32_t*>(at) = value;
  }
}

}  // namespace j2kcuda
