// The stage that writes a picture at its place in a tensor: cropped, resized, converted and normalised.
#pragma once

#include <span>

#include "runtime/device.h"
#include "stages/image/filter.h"
#include "stages/image/sampled_picture.h"
#include "stages/tensor/integer_estimate.h"

namespace j2kcuda {

enum class TensorType { kFloat32, kFloat16, kBfloat16, kUint8, kUint16, kInt16, kInt32 };
enum class TensorLayout { kNchw, kNhwc };

J2K_PORTABLE constexpr bool is_integer(TensorType type) { return type >= TensorType::kUint8; }
J2K_PORTABLE constexpr int bytes_of(TensorType type) {
  return type == TensorType::kFloat32 || type == TensorType::kInt32 ? 4 : type == TensorType::kUint8 ? 1 : 2;
}
constexpr bool is_signed_integer(TensorType type) { return type >= TensorType::kInt16; }
// Of an integer type.
constexpr double largest_of(TensorType type) {
  return static_cast<double>((int64_t{1} << (8 * bytes_of(type) - (is_signed_integer(type) ? 1 : 0))) - 1);
}

// Of one item of a batch.
struct TensorShape {
  int32_t width;
  int32_t height;
  int32_t channels;
  TensorLayout layout;
  TensorType type;

  [[nodiscard]] J2K_PORTABLE int64_t index(int channel, int x, int y) const {
    return layout == TensorLayout::kNhwc ? (int64_t{y} * width + x) * channels + channel
                                         : (int64_t{channel} * height + y) * width + x;
  }
  [[nodiscard]] size_t bytes() const {
    return static_cast<size_t>(width) * height * channels * bytes_of(type);
  }
  bool operator==(const TensorShape&) const = default;
};

// A workspace starts with it.
struct TensorTask {
  SampledPicture picture;
  TensorShape shape;
  uint8_t* output;
  Box content;  // The rest of the item is padding.
  float padding[kMaxChannels];

  bool is_filtered;
  bool is_mirrored;  // From left to right; only if it is filtered.
  Filter across[2];  // For luma and alpha, and for chroma.
  Filter down[2];

  // Otherwise the item is the picture's pixels from here on.
  int32_t crop_x;
  int32_t crop_y;
  int32_t packing;

  ChannelMap<float> maps[kMaxChannels];
  ChannelMap<double> exact_maps[kMaxChannels];  // For integers, which single precision would round wrongly.
  IntegerEstimate estimates[kMaxChannels];
};

void write_tensor_on_host(Workspace frame);

// `tasks` are host copies of the frames' tasks.
void launch_tensors(const Batch& batch, std::span<const TensorTask* const> tasks, CudaStream stream);

}  // namespace j2kcuda
