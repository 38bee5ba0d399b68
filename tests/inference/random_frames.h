// Raw frames of random formats and samples, on the host and on the device.
#pragma once

#include <deque>

#include "core/decoding.h"
#include "jobs/tensor/raw_input.h"

namespace j2kcuda::test {

inline PixelFormat planar(ColourModel model, int depth, int dx, int dy, bool has_alpha) {
  const int bytes = depth > 8 ? 2 : 1;
  PixelFormat format{
      model,
      {},
      bytes,
      {{0, 0, bytes, depth}, {1, 0, bytes, depth, 0, dx, dy}, {2, 0, bytes, depth, 0, dx, dy}}};
  if (has_alpha) format.alpha = {3, 0, bytes, depth};
  return format;
}

inline PixelFormat random_pixels(Random& random) {
  constexpr ColourModel kYcbcr = ColourModel::kYcbcr;
  const int depth = random.pick({8, 10, 12, 16});
  PixelFormat format = random.pick<PixelFormat>({
      planar(ColourModel::kRgb, depth, 1, 1, random.one_in(2)),
      planar(kYcbcr, depth, 2, 1, random.one_in(3)),
      planar(kYcbcr, depth, 2, 2, random.one_in(3)),
      interleaved_format(ColourModel::kGrey, false, random.pick({8, 16})),
      interleaved_format(ColourModel::kRgb, false, 8),
      interleaved_format(ColourModel::kRgb, true, random.pick({8, 16})),
      {kYcbcr, {}, 1, {{0, 0, 1, 8}, {1, 0, 2, 8, 0, 2, 2}, {1, 1, 2, 8, 0, 2, 2}}},
      {kYcbcr, {}, 2, {{0, 0, 2, 10, 6}, {1, 0, 4, 10, 6, 2, 2}, {1, 2, 4, 10, 6, 2, 2}}},
      {ColourModel::kRgb,
       {},
       4,
       {{0, 0, 4, 10, 0}, {0, 0, 4, 10, 10}, {0, 0, 4, 10, 20}},
       SamplePlace{0, 0, 4, 2, 30}},
  });
  format.signal = {.matrix = random.pick({1, 6, 9}),
                   .full_range = format.model != kYcbcr || random.one_in(2)};
  return format;
}

// Some are wider than a kernel's segment or chunk, and some give tensors whose rows are aligned.
inline RawFormat random_format(Random& random) {
  const int width = round_up(random.between(1, random.pick({12, 80, 700, 2600})), random.pick({1, 1, 16}));
  return {width, random.between(1, width > 400 ? 5 : 30), random_pixels(random), random.one_in(2),
          random.one_in(2)};
}

// Random bytes, each plane in an allocation that ends with its last sample. Some have unaligned rows.
class RandomFrame {
 public:
  RandomFrame(const RawFormat& format, Random& random, int zeros_in = 1000, bool needs_device = false)
      : on_host{{}, format}, on_device{{{}, true}, format} {
    const size_t alignment = random.one_in(4) ? format.pixels.bytes : 64;
    for (const PlaneShape& shape : plane_shapes(format.pixels, format.width, format.height)) {
      const size_t pitch = round_up(shape.row_bytes, alignment);
      Blob& bytes = planes_.emplace_back(pitch * (shape.rows - 1) + shape.row_bytes);
      for (uint8_t& byte : bytes) byte = random.one_in(zeros_in) ? 0 : random.between(0, 255);
      on_host.planes.push_back({bytes.data(), pitch});
      void* memory = copies_.emplace_back(Backend::kCuda, bytes).destination(8, {}, {}).memory;
      on_device.planes.push_back({static_cast<uint8_t*>(memory), pitch});
    }
    if (random.one_in(4) && !needs_device) on_device = on_host;
  }

  RawFrame on_host;
  RawFrame on_device;

 private:
  std::deque<Blob> planes_;
  std::deque<OutputMemory> copies_;
};

}  // namespace j2kcuda::test
