// The stage that sums the squared differences between two pictures, plane by plane.
#pragma once

#include <span>

#include "runtime/device.h"
#include "runtime/limits.h"
#include "runtime/workspace.h"

namespace j2kcuda {

// A warp compares one chunk of a plane. The sum of its squares fits 64 bits.
constexpr uint32_t kComparedChunkSamples = 4096;
static_assert(kComparedChunkSamples <= uint64_t{1} << (64 - 2 * limits::kMaxDepth));

constexpr uint32_t kComparedPlaneAlignment = 16;

// Exact, in 128 bits, since a plane of deep samples can overflow 64.
struct SquaredError {
  uint64_t low = 0;
  uint64_t high = 0;

  J2K_PORTABLE void add(const SquaredError& other) {
    low += other.low;
    high += other.high + (low < other.low ? 1 : 0);
  }
  [[nodiscard]] double value() const {
    return std::ldexp(static_cast<double>(high), 64) + static_cast<double>(low);
  }

  bool operator==(const SquaredError&) const = default;
};

// The same plane of both pictures. Samples are unsigned, and rows follow each other with no gap.
struct ComparedPlane {
  uint64_t offsets[2];
  uint32_t samples;
  uint32_t first_chunk;  // Among those of all planes.

  [[nodiscard]] J2K_PORTABLE uint32_t chunks() const {
    return (samples + kComparedChunkSamples - 1) / kComparedChunkSamples;
  }
};

// A workspace starts with it.
struct ComparisonTask {
  Table<ComparedPlane> planes;
  Table<uint64_t> chunk_sums;
  int32_t sample_bytes;  // 1, 2 or 4.
  SquaredError* errors;  // For each plane, in host memory.
};

void compare_on_host(Workspace frame);

// `tasks` are host copies of the frames' tasks.
void launch_comparisons(const Batch& batch, std::span<const ComparisonTask* const> tasks, CudaStream stream);

}  // namespace j2kcuda
