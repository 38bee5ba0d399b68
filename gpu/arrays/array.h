// Arrays of samples, and what is said of each picture of a call.
#pragma once

#include <j2kcuda/status.h>

#include <array>
#include <string>

#include "arrays/station.h"

namespace j2kcuda::arrays {

struct SampleType {
  int bits = 8;  // Of a word.
  bool is_signed = false;

  [[nodiscard]] size_t bytes() const { return bits / 8; }
  [[nodiscard]] std::string name() const { return concat(is_signed ? "int" : "uint", bits); }
};

// Rows, columns and bands. It owns nothing.
struct ArrayView {
  uint8_t* data = nullptr;
  std::array<int64_t, 3> shape{};
  std::array<int64_t, 3> strides{};  // In words.
  SampleType type;

  // From its first sample to the end of its last.
  [[nodiscard]] size_t bytes() const {
    int64_t words = 1;
    for (int axis = 0; axis < 3; ++axis) words += (shape[axis] - 1) * strides[axis];
    return words * type.bytes();
  }

  // Whether no stride is backwards, and each row of a band ends before the next begins.
  [[nodiscard]] bool has_plain_rows() const {
    return strides[1] > 0 && strides[2] >= 0 && strides[0] > (shape[1] - 1) * strides[1];
  }
};

struct Outcome {
  Status status;
  std::string remark;  // What was assumed or could not be understood, if anything.
};

// Called by the caller's thread after each picture. True ends the call early.
using Interrupt = std::function<bool()>;

}  // namespace j2kcuda::arrays
