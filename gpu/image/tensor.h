// The stage that writes a picture at its place in a tensor: cropped, resized, converted and normalised.
#pragma once

#include <span>

#include "image/integer_estimate.h"
#include "image/sampled_picture.h"
#include "runtime/device.h"

namespace j2kcuda {

enum class TensorType { kFloat32, kFloat16, kBfloat16, kUint8, kUint16 };
enum class TensorLayout { kNchw, kNhwc };

J2K_PORTABLE constexpr bool is_integer(TensorType type) { return type >= TensorType::kUint8; }
J2K_PORTABLE constexpr int bytes_of(TensorType type) {
  return type == TensorType::kFloat32 ? 4 : type == TensorType::kUint8 ? 1 : 2;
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

// Along one axis, output i is the sum of weights[tap * outputs + i] times sample firsts[i] + tap.
struct Filter {
  uint64_t firsts;   // They never fall.
  uint64_t weights;  // Floats.
  int32_t taps;
};

// A pixel takes its own chroma sample and this much of a neighbour: the one before if its position is
// even, else the one after. `site` is how far a chroma sample lies past its first pixel: 0 or 0.5.
J2K_PORTABLE float chroma_neighbour_weight(int position, float site) {
  return 0.5F * (position % 2 == 0 ? site : 1 - site);
}

// A workspace starts with it.
struct TensorTask {
  SampledPicture picture;
  TensorShape shape;
  uint8_t* output;
  Box content;  // The rest of the item is padding.
  float padding[kMaxChannels];

  bool is_filtered;
  Filter across[2];  // For luma and alpha, and for chroma.
  Filter down[2];

  // Otherwise the item is the picture's pixels from here on.
  int32_t crop_x;
  int32_t crop_y;
  float site_x;
  float site_y;
  // By the parities of y and x, a byte for each chroma sample around a pixel, in sixteenths: the left and the
  // right one of its own row, then those of the neighbouring row.
  alignas(8) uint32_t chroma_weights[2][2];

  ChannelMap<float> maps[kMaxChannels];
  ChannelMap<double> exact_maps[kMaxChannels];  // For integers, which single precision would round wrongly.
  IntegerEstimate estimates[kMaxChannels];
};

void write_tensor_on_host(Workspace frame);

// `tasks` are host copies of the frames' tasks.
void launch_tensors(const Batch& batch, std::span<const TensorTask* const> tasks, CudaStream stream);

}  // namespace j2kcuda
