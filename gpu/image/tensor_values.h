// From a pixel's samples to a tensor's words, for the host and the device alike.
#pragma once

#include <type_traits>

#include "image/tensor.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace j2kcuda {

template <TensorType kType>
struct TensorValues {
  using Word = std::conditional_t<bytes_of(kType) == 4, uint32_t,
                                  std::conditional_t<bytes_of(kType) == 2, uint16_t, uint8_t>>;
  using Real = std::conditional_t<is_integer(kType), double, float>;

  // The value must be within the type's range. Ties round to even.
  static J2K_STAGE Word encode(float value) {
    const uint32_t bits = bits_of(value);
    if constexpr (kType == TensorType::kFloat32) {
      return bits;
    } else if constexpr (kType == TensorType::kBfloat16) {
      return static_cast<Word>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
    } else if constexpr (kType == TensorType::kFloat16) {
#ifdef __CUDACC__
      return __half_as_ushort(__float2half_rn(value));
#else
      return __builtin_bit_cast(Word, static_cast<_Float16>(value));
#endif
    } else {
      return static_cast<Word>(round_to_int(value));
    }
  }

  static J2K_STAGE ChannelMap<Real> map_of(const TensorTask& task, int channel) {
    if constexpr (is_integer(kType)) {
      return task.exact_maps[channel];
    } else {
      return task.maps[channel];
    }
  }

  static J2K_STAGE Word apply(const ChannelMap<Real>& map, int channel,
                              const float (&samples)[kMaxChannels]) {
    // Fused on the host too, or it would round some halves the other way.
    const auto plus = [&](Real sum, int weight, int sample) {
      return std::fma(map.weights[weight], Real{samples[sample]}, sum);
    };
    const Real value = channel == 3 ? plus(map.offset, 0, 3) : plus(plus(plus(map.offset, 0, 0), 1, 1), 2, 2);
    if constexpr (is_integer(kType)) {
      return static_cast<Word>(
          clamp_to(round_to_int(value), round_to_int(map.least), round_to_int(map.most)));
    } else {
      return encode(fminf(fmaxf(value, map.least), map.most));
    }
  }

  // Null `samples` are those of padding.
  static J2K_STAGE void store(const TensorTask& task, int x, int y, const float (*samples)[kMaxChannels]) {
    for (int c = 0; c < task.shape.channels; ++c) {
      reinterpret_cast<Word*>(task.output)[task.shape.index(c, x, y)] =
          samples != nullptr ? apply(map_of(task, c), c, *samples) : encode(task.padding[c]);
    }
  }
};

J2K_STAGE void store_pixel(const TensorTask& task, int x, int y, const float (*samples)[kMaxChannels]) {
  switch (task.shape.type) {
    case TensorType::kFloat32: return TensorValues<TensorType::kFloat32>::store(task, x, y, samples);
    case TensorType::kFloat16: return TensorValues<TensorType::kFloat16>::store(task, x, y, samples);
    case TensorType::kBfloat16: return TensorValues<TensorType::kBfloat16>::store(task, x, y, samples);
    case TensorType::kUint8: return TensorValues<TensorType::kUint8>::store(task, x, y, samples);
    case TensorType::kUint16: return TensorValues<TensorType::kUint16>::store(task, x, y, samples);
  }
}

}  // namespace j2kcuda
