// The stage that sums a picture's samples, and their differences from another's.
#pragma once

#include <span>

#include "runtime/device.h"
#include "stages/image/sampled_picture.h"

namespace j2kcuda {

// Exact, over unsigned values. A picture's fit 64 bits; a stream's may not.
template <class Sum>
struct BasicTally {
  Sum count = 0;
  Sum sum = 0;
  Sum squares = 0;
  uint32_t least = 0xFFFFFFFF;
  uint32_t most = 0;

  J2K_PORTABLE void add(uint32_t value) { add(BasicTally{1, value, Sum{value} * value, value, value}); }

  template <class Other>
  J2K_PORTABLE void add(const BasicTally<Other>& other) {
    count += other.count;
    sum += other.sum;
    squares += other.squares;
    least = other.least < least ? other.least : least;
    most = larger(most, other.most);
  }

  bool operator==(const BasicTally&) const = default;
};
using Tally = BasicTally<uint64_t>;

struct ComponentTallies {
  Tally samples;
  Tally differences;  // Their magnitudes.

  bool operator==(const ComponentTallies&) const = default;
};

// A workspace starts with it.
struct StatisticsTask {
  SampledPicture picture;
  SampledPicture reference;   // Sampled alike. The components that it has are compared.
  SampledPicture mask;        // A subsampled component follows the mask at each sample's first pixel.
  int32_t strip_height;       // Even. A warp takes one component of a strip of so many rows of pixels.
  uint64_t partials;          // ComponentTallies for each warp.
  ComponentTallies* results;  // In host memory.

  [[nodiscard]] J2K_PORTABLE int warps() const {
    return picture.count * ((picture.height - 1) / strip_height + 1);
  }
  [[nodiscard]] J2K_PORTABLE bool is_plain() const { return reference.count == 0 && mask.count == 0; }
};

inline int32_t statistics_strip_height(int width) {
  constexpr int kPixelsPerWarp = 1 << 15;
  return 2 * (kPixelsPerWarp / 2 / width + 1);
}

void tally_on_host(Workspace frame);

// `tasks` are host copies of the frames' tasks.
void launch_statistics(const Batch& batch, std::span<const StatisticsTask* const> tasks, CudaStream stream);

}  // namespace j2kcuda
