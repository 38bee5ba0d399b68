// Reads runs of a component's samples with wide loads, whatever their packing.
#pragma once

#include <type_traits>

#include "image/sampled_picture.h"
#include "runtime/simt.cuh"

namespace j2kcuda {

constexpr int kRun = 8;
constexpr int kRowAlignment = 16;

// An array that is moved in the widest units that divide it.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount % 16 == 0  ? 16
               : sizeof(T) * kCount % 8 == 0 ? 8
                                             : 4) Pack {
  T values[kCount];
};

// The bytes from one sample to the next, as a constant; 0 for rows that must be read sample by sample.
template <int kBytes>
using Step = std::integral_constant<int, kBytes>;

J2K_DEVICE int offset_in_pixel(const Source& source) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(source.data) % kRowAlignment);
}

// `is_whole` says that no run to be read passes the end of the row.
template <class Work>
J2K_DEVICE void with_step(const Source& source, bool is_whole, Work work) {
  const bool is_aligned =
      source.pitch % kRowAlignment == 0 && offset_in_pixel(source) + source.bytes <= source.step;
  switch (is_aligned && is_whole ? source.step : 0) {
    case 1: return work(Step<1>());
    case 2: return work(Step<2>());
    case 3: return work(Step<3>());
    case 4: return work(Step<4>());
    case 8: return work(Step<8>());
    default: return work(Step<0>());
  }
}

// `x` is a multiple of the run's length. Past the row's `columns` its last sample is repeated.
template <int kStep, int kCount>
J2K_DEVICE void read_run(Step<kStep>, const Source& source, int columns, int x, int y,
                         uint32_t (&samples)[kCount]) {
  if constexpr (kStep == 0) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) samples[i] = source.at(min(x + i, columns - 1), y);
  } else {
    constexpr int kWords = kCount * kStep / 4;
    const int offset = offset_in_pixel(source);
    const Pack<uint32_t, kWords> words = *in_global_memory(reinterpret_cast<const Pack<uint32_t, kWords>*>(
        source.data - offset + y * source.pitch + int64_t{x} * kStep));
    const int first_bit = kStep == 1 ? 0 : 8 * offset + source.shift;
    const uint32_t mask = kStep % 2 == 1 ? 0xFF : (1U << source.depth) - 1;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int word = i * kStep / 4;
      const int bit = 8 * (i * kStep % 4) + first_bit;
      const uint64_t next =
          (kStep == 3 || kStep == 8) && word + 1 < kWords ? words.values[(word + 1) % kWords] : 0;
      samples[i] = kStep == 1 ? byte_of(words.values[word], i % 4)
                              : static_cast<uint32_t>((next << 32 | words.values[word]) >> bit) & mask;
    }
  }
}

template <int kCount>
J2K_DEVICE void read_run(const Source& source, int columns, int x, int y, uint32_t (&samples)[kCount]) {
  with_step(source, x + kCount <= columns,
            [&](auto step) { read_run(step, source, columns, x, y, samples); });
}

// Exact up to 23 bits, and several times quicker than the conversion instruction.
J2K_DEVICE float to_float(uint32_t sample) { return float_of(0x4B000000U | sample) - 8388608.0F; }

}  // namespace j2kcuda
