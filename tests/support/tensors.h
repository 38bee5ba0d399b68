// Reads a tensor's words as numbers.
#pragma once

#include <bit>
#include <cstring>

#include "stages/tensor/tensor.h"
#include "support/files.h"

namespace j2kcuda::test {

inline double value_at(const Blob& bytes, size_t index, TensorType type) {
  uint32_t word = 0;
  std::memcpy(&word, &bytes[index * bytes_of(type)], bytes_of(type));
  if (type == TensorType::kFloat16)
    return static_cast<double>(std::bit_cast<_Float16>(static_cast<uint16_t>(word)));
  if (is_signed_integer(type))
    return type == TensorType::kInt16 ? static_cast<int16_t>(word) : static_cast<int32_t>(word);
  return is_integer(type) ? word : double{float_of(type == TensorType::kBfloat16 ? word << 16 : word)};
}

}  // namespace j2kcuda::test
