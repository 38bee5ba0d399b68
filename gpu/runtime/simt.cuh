// Everything that kernels use of the GPU's execution model. The tests compile the kernels as plain
// C++ against their own version of the part under __CUDACC__.
#pragma once

#include <cstdint>

#include "runtime/device.h"
#include "runtime/workspace.h"

// Limits a kernel's registers so that so many blocks fit on a multiprocessor, or as many as it has places
// for. Only the data centres' chips have places for more than 16.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define J2K_RESIDENT(threads, blocks) __launch_bounds__(threads, blocks)
#elif __CUDA_ARCH__ == 750
#define J2K_RESIDENT(threads, blocks) \
  __launch_bounds__(threads, (threads) * (blocks) > 1024 ? 1024 / (threads) : (blocks) > 16 ? 16 : (blocks))
#else
#define J2K_RESIDENT(threads, blocks) __launch_bounds__(threads, (blocks) > 16 ? 16 : (blocks))
#endif

namespace j2kcuda {

struct LaunchShape {
  uint32_t blocks_x;
  uint32_t blocks_y;
  uint32_t threads;
  uint32_t shared_bytes = 0;
};

}  // namespace j2kcuda

#ifdef __CUDACC__

#define J2K_DEVICE __device__ __forceinline__

namespace j2kcuda {

constexpr uint32_t kAllLanes = 0xFFFFFFFFU;

J2K_DEVICE void sync_block() { __syncthreads(); }
J2K_DEVICE void sync_warp() { __syncwarp(); }
J2K_DEVICE bool any_lane(bool condition) { return __any_sync(kAllLanes, condition) != 0; }

// Of those that happen to run together, so it may only choose between ways to the same result.
J2K_DEVICE bool any_running_lane(bool condition) { return __any_sync(__activemask(), condition) != 0; }

J2K_DEVICE uint32_t lanes_where(bool condition) { return __ballot_sync(kAllLanes, condition); }

template <class T>
J2K_DEVICE T from_lane(T value, int lane) {
  return __shfl_sync(kAllLanes, value, lane);
}

// A lane that has no such neighbour gets its own value.
template <class T>
J2K_DEVICE T from_previous_lane(T value, int distance = 1) {
  return __shfl_up_sync(kAllLanes, value, distance);
}
template <class T>
J2K_DEVICE T from_next_lane(T value) {
  return __shfl_down_sync(kAllLanes, value, 1);
}

J2K_DEVICE int leading_zeros(uint32_t value) { return __clz(static_cast<int>(value)); }
// The same in one instruction, for a value that is not 0.
J2K_DEVICE int normalising_shift(uint32_t value) {
  int shift = 0;
  asm("bfind.shiftamt.u32 %0, %1;" : "=r"(shift) : "r"(value));
  return shift;
}
// The index of the highest set bit, of a value that is not 0.
J2K_DEVICE int highest_bit(uint32_t value) {
  int index = 0;
  asm("bfind.u32 %0, %1;" : "=r"(index) : "r"(value));
  return index;
}
J2K_DEVICE int count_ones(uint32_t value) { return __popc(value); }
J2K_DEVICE void atomic_or(uint32_t& word, uint32_t bits) { atomicOr(&word, bits); }
J2K_DEVICE uint32_t atomic_add(uint32_t& word, uint32_t value) { return atomicAdd(&word, value); }
J2K_DEVICE uint32_t swap_bytes(uint32_t value) { return __byte_perm(value, 0, 0x0123); }
J2K_DEVICE uint32_t byte_of(uint32_t word, int index) { return __byte_perm(word, 0, 0x4440 + index); }
// The low 16 bits of each, the first lowest.
J2K_DEVICE uint32_t pack_halves(uint32_t first, uint32_t second) {
  return __byte_perm(first, second, 0x5410);
}
// Of the eight bytes of both words, those that the four hexadecimal digits of `places` name.
J2K_DEVICE uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t places) {
  return __byte_perm(low, high, places);
}
J2K_DEVICE uint32_t smaller_halves(uint32_t a, uint32_t b) { return __vminu2(a, b); }
J2K_DEVICE uint32_t larger_halves(uint32_t a, uint32_t b) { return __vmaxu2(a, b); }
J2K_DEVICE uint32_t add_byte_products(uint32_t sum, uint32_t a, uint32_t b) { return __dp4a(a, b, sum); }

// The bits of `chosen` where the mask is set, and else those of `other`.
J2K_DEVICE uint32_t select_bits(uint32_t mask, uint32_t chosen, uint32_t other) {
  uint32_t bits = 0;
  asm("lop3.b32 %0, %1, %2, %3, 0xCA;" : "=r"(bits) : "r"(mask), "r"(chosen), "r"(other));
  return bits;
}

// The low word of (high:low) >> (shift % 32).
J2K_DEVICE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t shift) {
  return __funnelshift_r(low, high, shift);
}

// The high word of (high:low) << (shift % 32).
J2K_DEVICE uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t shift) {
  return __funnelshift_l(low, high, shift);
}

// Never fused with a neighbouring operation.
J2K_DEVICE float add_alone(float a, float b) { return __fadd_rn(a, b); }
J2K_DEVICE float multiply_alone(float a, float b) { return __fmul_rn(a, b); }

J2K_DEVICE uint32_t* dynamic_shared_memory() {
  extern __shared__ uint32_t memory[];
  return memory;
}

// A pointer that was read from a table is generic to the compiler until it is told otherwise.
template <class T>
J2K_DEVICE T* in_global_memory(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// The address need not be valid.
J2K_DEVICE void prefetch(const void* global) { asm volatile("prefetch.global.L1 [%0];" : : "l"(global)); }

// Keeps the compiler from working a global pointer out anew at each use.
template <class T>
J2K_DEVICE T* held_in_registers(T* pointer) {
  asm("" : "+l"(pointer));
  return in_global_memory(pointer);
}

// Inside a loop, keeps what a rare branch makes of the value from being worked out before the loop and held.
J2K_DEVICE int taken_anew(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Like held_in_registers for shared memory, whose base takes four instructions. All lanes must call it
// together.
template <class T>
J2K_DEVICE T& held_shared(T& object) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(&object));
  return *static_cast<T*>(__cvta_shared_to_generic(from_lane(address, threadIdx.x % kWarpSize)));
}

// Reads straight into `word`, unless the condition is 0. The compiler's own code would wait for the load, to
// move it there.
J2K_DEVICE void load_if(uint32_t condition, const uint32_t* global, uint32_t& word) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.u32 %0, [%1]; }"
               : "+r"(word)
               : "l"(global), "r"(condition)
               : "memory");
}

// One lane's words in shared memory, which lie a warp apart. A step through them takes one instruction, where
// a pointer's takes three. All lanes must construct it together.
class LaneWords {
 public:
  J2K_DEVICE explicit LaneWords(uint32_t* first)
      : address_(from_lane(static_cast<uint32_t>(__cvta_generic_to_shared(first)), threadIdx.x % kWarpSize)) {
  }

  J2K_DEVICE uint32_t& operator[](int constant) const {
    return static_cast<uint32_t*>(__cvta_shared_to_generic(address_))[constant * kWarpSize];
  }
  J2K_DEVICE LaneWords operator+(uint32_t words) const {
    LaneWords later = *this;
    asm("mad.lo.u32 %0, %1, 128, %0;" : "+r"(later.address_) : "r"(words));
    return later;
  }

 private:
  uint32_t address_;
};

// Failures surface in DeviceQueue::wait.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), LaunchShape shape, CudaStream stream,
            const Arguments&... arguments) {
  if (shape.blocks_x == 0) return;
  kernel<<<dim3(shape.blocks_x, shape.blocks_y), shape.threads, shape.shared_bytes, stream>>>(arguments...);
}

}  // namespace j2kcuda

#else
#include "simt/emulation.h"
#endif

namespace j2kcuda {

J2K_DEVICE int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }
J2K_DEVICE uint32_t warp_in_block() { return threadIdx.x / kWarpSize; }
J2K_DEVICE uint32_t warp_in_row() { return blockIdx.x * (blockDim.x / kWarpSize) + warp_in_block(); }

// Of the eight bytes of both words, the one at `index` and one `distance` later, each in a half of the
// result.
J2K_DEVICE uint32_t pair_of_bytes(uint32_t low, uint32_t high, int index, int distance) {
  return pick_bytes(low, high, index * 0x101 + distance * 0x100) & 0x00FF00FF;
}

// Both values, held within bounds that fit 16 bits, in the halves of a word.
J2K_DEVICE uint32_t clamped_halves(int32_t first, int32_t second, int32_t least, int32_t most) {
#if __CUDA_ARCH__ >= 900
  uint32_t pair = 0;
  asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(pair) : "r"(second), "r"(first));
  return __vmins2(__vmaxs2(pair, pack_halves(least, least)), pack_halves(most, most));
#else
  return pack_halves(clamp_to(first, least, most), clamp_to(second, least, most));
#endif
}

// The sum of the lane's value and those of the lanes before it, in teams of a power of two.
J2K_DEVICE uint32_t inclusive_sum(uint32_t value, int team_size = kWarpSize) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const uint32_t earlier = from_previous_lane(value, distance);
    if ((lane_index() & (team_size - 1)) >= distance) value += earlier;
  }
  return value;
}

// Gives every lane what `combine` makes of all lanes' values.
template <class T, class Combine>
J2K_DEVICE T across_warp(T value, Combine combine) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    value = combine(value, from_lane(value, lane_index() ^ distance));
  return value;
}

// Bit i of lane j's result is bit j of lane i's word.
J2K_DEVICE uint32_t transpose_bits(uint32_t word) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    const bool is_upper = (lane_index() & distance) != 0;
    const uint32_t lower_bits = ~0U / ((1U << distance) + 1);
    const uint32_t kept = is_upper ? ~lower_bits : lower_bits;
    const uint32_t other = from_lane(word, lane_index() ^ distance);
    word = select_bits(kept, word, funnel_right(other, other, is_upper ? distance : 32 - distance));
  }
  return word;
}

template <class T>
J2K_DEVICE T warp_sum(T value) {
  return across_warp(value, [](T a, T b) { return a + b; });
}

J2K_DEVICE uint32_t warp_sum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kAllLanes, value);
#else
  return warp_sum<uint32_t>(value);
#endif
}

// The shape of a launch with `warps` warps for each frame; blockIdx.y is the frame.
inline LaunchShape warps_per_frame(uint32_t warps, const Batch& batch, uint32_t warps_per_block) {
  return {(warps + warps_per_block - 1) / warps_per_block, batch.count, warps_per_block * kWarpSize};
}

// Launches a kernel on those frames to which `blocks_of` gives any blocks. All get as many as the largest.
template <class BlocksOf>
void launch_some(void (*kernel)(Batch), uint32_t threads, const Batch& batch, CudaStream stream,
                 BlocksOf blocks_of) {
  Batch chosen{};
  int most = 0;
  for (uint32_t frame = 0; frame < batch.count; ++frame) {
    const int blocks = blocks_of(frame);
    if (blocks > 0) chosen.frames[chosen.count++] = batch.frames[frame];
    most = larger(most, blocks);
  }
  launch(kernel, {static_cast<uint32_t>(most), chosen.count, threads}, stream, chosen);
}

// Copies a table of whole words into shared memory, with all threads of the block.
template <class T>
J2K_DEVICE void copy_to_shared(T& shared, const T& global) {
  static_assert(alignof(T) >= 4);
  for (uint32_t i = threadIdx.x; i < sizeof(T) / 4; i += blockDim.x) {
    reinterpret_cast<uint32_t*>(&shared)[i] = reinterpret_cast<const uint32_t*>(&global)[i];
  }
  sync_block();
}

}  // namespace j2kcuda
