// From a pixel's samples to a tensor's words, for the host and the device alike.
#pragma once

#include <type_traits>

#include "stages/tensor/tensor.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace j2kcuda {

J2K_STAGE float map_to_float(const ChannelMap<float>& map, int channel,
                             const float (&samples)[kMaxChannels]) {
  return fminf(fmaxf(weigh(map.weights, map.offset, channel, samples), map.least), map.most);
}

J2K_STAGE uint32_t map_to_integer(const ChannelMap<double>& map, int channel,
                                  const float (&samples)[kMaxChannels]) {
  return clamp_to(round_to_int(weigh(map.weights, map.offset, channel, samples)), round_to_int(map.least),
                  round_to_int(map.most));
}

template <TensorType kType>
struct TensorValues {
  using Word = std::conditional_t<bytes_of(kType) == 4, uint32_t,
                                  std::conditional_t<bytes_of(kType) == 2, uint16_t, uint8_t>>;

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

  static J2K_STAGE Word apply(const TensorTask& task, int channel, const float (&samples)[kMaxChannels]) {
    if constexpr (is_integer(kType)) {
      return static_cast<Word>(map_to_integer(task.exact_maps[channel], channel, samples));
    } else {
      return encode(map_to_float(task.maps[channel], channel, samples));
    }
  }

  // Null `samples` are those of padding.
  static J2K_STAGE void store(const TensorTask& task, int x, int y, const float (*samples)[kMaxChannels]) {
    for (int c = 0; c < task.shape.channels; ++c) {
      reinterpret_cast<Word*>(task.output)[task.shape.index(c, x, y)] =
          samples != nullptr ? apply(task, c, *samples) : encode(task.padding[c]);
    }
  }
};

J2K_STAGE void store_pixel(const TensorTask& task, int x, int y, const float (*samples)[kMaxChannels]) {
  if (task.is_mirrored) x = task.shape.width - 1 - x;
  switch (task.shape.type) {
    case TensorType::kFloat32: return TensorValues<TensorType::kFloat32>::store(task, x, y, samples);
    case TensorType::kFloat16: return TensorValues<TensorType::kFloat16>::store(task, x, y, samples);
    case TensorType::kBfloat16: return TensorValues<TensorType::kBfloat16>::store(task, x, y, samples);
    case TensorType::kUint8: return TensorValues<TensorType::kUint8>::store(task, x, y, samples);
    case TensorType::kUint16: return TensorValues<TensorType::kUint16>::store(task, x, y, samples);
    case TensorType::kInt16: return TensorValues<TensorType::kInt16>::store(task, x, y, samples);
    case TensorType::kInt32: return TensorValues<TensorType::kInt32>::store(task, x, y, samples);
  }
}

}  // namespace j2kcuda
