// Lets the shipped kernels compile as C++ and run on the host: a fiber for each thread of a block,
// one block at a time. It stands in for the part of runtime/simt.cuh that needs nvcc.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static thread_local
// NOLINTEND(bugprone-reserved-identifier)
#define J2K_DEVICE inline

namespace j2kcuda {

struct alignas(8) uint2 {
  uint32_t x, y;
};
struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};

inline thread_local uint2 threadIdx;
inline thread_local uint2 blockIdx;
inline thread_local uint2 blockDim;

namespace simt {

// Runs `thread` once for each thread of the grid. Aborts on a shape that CUDA would refuse, and if a
// warp's lanes wait at barriers of different kinds.
void run_grid(LaunchShape shape, const std::function<void()>& thread);

// Waits for the warp's other lanes, and returns the value that each gave; 0 for those that have ended.
const uint32_t* exchange(uint32_t value);

}  // namespace simt

void sync_block();
uint32_t* dynamic_shared_memory();

inline void sync_warp() { simt::exchange(0); }

inline uint32_t lanes_where(bool condition) {
  const uint32_t* bits = simt::exchange(condition ? 1U << threadIdx.x % kWarpSize : 0);
  return std::accumulate(bits, bits + kWarpSize, 0U);
}
inline bool any_lane(bool condition) { return lanes_where(condition) != 0; }
inline bool any_running_lane(bool condition) { return condition; }

template <class T>
T from_lane(T value, int lane) {
  return std::bit_cast<T>(simt::exchange(std::bit_cast<uint32_t>(value))[lane]);
}
template <class T>
T from_previous_lane(T value, int distance = 1) {
  const auto lane = static_cast<int>(threadIdx.x % kWarpSize);
  return from_lane(value, lane >= distance ? lane - distance : lane);
}
template <class T>
T from_next_lane(T value) {
  return from_lane(value, std::min(static_cast<int>(threadIdx.x % kWarpSize) + 1, kWarpSize - 1));
}

// Stands in for runtime/reduce.cuh.
template <uint32_t kWarps, class T, class Combine>
T reduce_warp(T value, Combine combine) {
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    auto words = std::bit_cast<std::array<uint32_t, sizeof(T) / 4>>(value);
    for (uint32_t& word : words) word = from_lane(word, static_cast<int>(threadIdx.x % kWarpSize) ^ distance);
    value = combine(value, std::bit_cast<T>(words));
  }
  return value;
}

using std::max;
using std::min;

inline int leading_zeros(uint32_t value) { return std::countl_zero(value); }
inline int normalising_shift(uint32_t value) { return std::countl_zero(value); }
inline int highest_bit(uint32_t value) { return 31 - std::countl_zero(value); }
inline int count_ones(uint32_t value) { return std::popcount(value); }
inline void atomic_or(uint32_t& word, uint32_t bits) { word |= bits; }
inline uint32_t atomic_add(uint32_t& word, uint32_t value) { return std::exchange(word, word + value); }
inline uint32_t swap_bytes(uint32_t value) { return __builtin_bswap32(value); }
inline uint32_t byte_of(uint32_t word, int index) { return word >> (8 * index) & 0xFF; }
inline uint32_t pack_halves(uint32_t first, uint32_t second) { return (first & 0xFFFF) | second << 16; }
inline uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t places) {
  uint32_t word = 0;
  for (int i = 3; i >= 0; --i, places <<= 4)
    word = word << 8 | byte_of((places & 0x4000) != 0 ? high : low, static_cast<int>(places >> 12 & 3));
  return word;
}
inline uint32_t smaller_halves(uint32_t a, uint32_t b) {
  return pack_halves(min(a & 0xFFFF, b & 0xFFFF), min(a >> 16, b >> 16));
}
inline uint32_t larger_halves(uint32_t a, uint32_t b) { return ~smaller_halves(~a, ~b); }
inline uint32_t add_byte_products(uint32_t sum, uint32_t a, uint32_t b) {
  for (int i = 0; i < 4; ++i) sum += byte_of(a, i) * byte_of(b, i);
  return sum;
}
inline uint32_t select_bits(uint32_t mask, uint32_t chosen, uint32_t other) {
  return (chosen & mask) | (other & ~mask);
}
inline uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t shift) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (shift & 31));
}
inline uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t shift) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) << (shift & 31) >> 32);
}
inline int taken_anew(int value) { return value; }
inline void prefetch(const void*) {}
inline float add_alone(float a, float b) { return a + b; }
inline float multiply_alone(float a, float b) { return a * b; }

template <class T>
T* in_global_memory(T* pointer) {
  return pointer;
}

template <class T>
T* held_in_registers(T* pointer) {
  return pointer;
}

template <class T>
T& held_shared(T& object) {
  return object;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

inline void load_if(uint32_t condition, const uint32_t* global, uint32_t& word) {
  if (condition != 0) word = *global;
}

class LaneWords {
 public:
  explicit LaneWords(uint32_t* first) : first_(first) {}
  uint32_t& operator[](int index) const { return first_[index * kWarpSize]; }
  LaneWords operator+(uint32_t words) const { return LaneWords(first_ + words * kWarpSize); }

 private:
  uint32_t* first_;
};

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), LaunchShape shape, CudaStream, const Arguments&... arguments) {
  if (shape.blocks_x != 0) simt::run_grid(shape, [&] { kernel(arguments...); });
}

}  // namespace j2kcuda
