// Reads runs of a component's samples with wide loads, whatever their packing.
#pragma once

#include <type_traits>

#include "runtime/simt.cuh"
#include "stages/image/sampled_picture.h"

namespace j2kcuda {

constexpr int kRun = 8;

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

// `is_whole` says that no run to be read passes the end of the row.
template <class Work>
J2K_DEVICE void with_step(const Source& source, bool is_whole, Work work) {
  switch (is_whole ? wide_step(source) : 0) {
    case 1: return work(Step<1>());
    case 2: return work(Step<2>());
    case 3: return work(Step<3>());
    case 4: return work(Step<4>());
    case 8: return work(Step<8>());
    default: return work(Step<0>());
  }
}

// Where the pixel that holds a sample starts, for a source with a wide step.
J2K_DEVICE const uint8_t* pixel_at(const Source& source, int step, int x, int y) {
  return in_global_memory(source.data - offset_in_pixel(source) + y * source.pitch + int64_t{x} * step);
}

template <int kStep, int kCount>
using RunWords = Pack<uint32_t, kCount * kStep / 4>;

// Unit by unit, or the compiler loads some words twice.
template <int kStep, int kCount>
J2K_DEVICE RunWords<kStep, kCount> load_run(const uint8_t* first_pixel) {
  using Words = RunWords<kStep, kCount>;
  using Unit = std::conditional_t<alignof(Words) == 16, uint4,
                                  std::conditional_t<alignof(Words) == 8, uint2, uint32_t>>;
  Words words;
#pragma unroll
  for (size_t i = 0; i < sizeof(Words) / sizeof(Unit); ++i)
    reinterpret_cast<Unit*>(&words)[i] = reinterpret_cast<const Unit*>(first_pixel)[i];
  return words;
}

// Of the pixel that starts at that bit. The result's other bits are those of `kBase`.
template <int kStep, uint32_t kBase = 0>
J2K_DEVICE uint32_t sample_in(const Source& source, uint64_t bits, int start = 0) {
  const int first_bit = kStep == 1 ? 0 : 8 * offset_in_pixel(source) + source.shift;
  const uint32_t mask = kStep % 2 == 1 ? 0xFF : (1U << source.depth) - 1;
  const auto shifted = static_cast<uint32_t>(bits >> (start + first_bit));
  return kBase == 0 ? shifted & mask : select_bits(mask, shifted, kBase);
}

template <int kStep, uint32_t kBase = 0, int kCount>
J2K_DEVICE void unpack_run(const Source& source, const RunWords<kStep, kCount>& words,
                           uint32_t (&samples)[kCount]) {
  constexpr int kWords = kCount * kStep / 4;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const int word = i * kStep / 4;
    const uint64_t next =
        (kStep == 3 || kStep == 8) && word + 1 < kWords ? words.values[(word + 1) % kWords] : 0;
    samples[i] = kStep == 1
                     ? pick_bytes(words.values[word], kBase, 0x7650 + i % 4)
                     : sample_in<kStep, kBase>(source, next << 32 | words.values[word], 8 * (i * kStep % 4));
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
    unpack_run<kStep>(source, load_run<kStep, kCount>(pixel_at(source, kStep, x, y)), samples);
  }
}

template <int kCount>
J2K_DEVICE void read_run(const Source& source, int columns, int x, int y, uint32_t (&samples)[kCount]) {
  with_step(source, x + kCount <= columns,
            [&](auto step) { read_run(step, source, columns, x, y, samples); });
}

// The bits of floats whose last place is worth 1 and 1/64. An integer of up to 23 bits that is added to them
// becomes a float by a subtraction, which is several times quicker than the conversion instruction.
constexpr uint32_t kFloatOfUnits = 0x4B000000;
constexpr uint32_t kFloatOf64ths = 0x48000000;

J2K_DEVICE float added_to(uint32_t base, uint32_t sum) { return float_of(sum) - float_of(base); }
J2K_DEVICE float to_float(uint32_t sample) { return added_to(kFloatOfUnits, kFloatOfUnits | sample); }

}  // namespace j2kcuda
