// How much a header may claim. Each is checked before anything of that size is allocated.
#pragma once

#include <cstdint>

namespace j2kcuda::limits {

constexpr uint64_t kDefaultMaxPixels = uint64_t{1} << 28;
// The most that max-pixels can be raised to: sample indices within a plane are 32-bit.
constexpr uint64_t kMaxPixels = uint64_t{1} << 30;
// All components together may hold this many times max-pixels.
constexpr uint64_t kSamplesPerPixel = 4;
constexpr int kMaxComponents = 16384;  // The standard's.
constexpr int64_t kMaxSide = int64_t{1} << 24;
// The 5/3 wavelet, the component transform and the sums in them add five bits to a sample.
constexpr int kMaxDepth = 26;
constexpr uint64_t kMaxFrameBytes = uint64_t{1} << 30;
constexpr int64_t kMaxSubbands = int64_t{1} << 20;
constexpr int64_t kMaxBlocks = int64_t{1} << 23;
constexpr int64_t kMaxPrecincts = int64_t{1} << 21;
constexpr int64_t kMaxPackets = int64_t{1} << 23;
// Bounds the parser's time: blocks times layers, plus packets times progression changes.
constexpr int64_t kMaxParseSteps = int64_t{1} << 28;

// A stream's frames in flight may take about this much host memory for their geometry and plans; a
// frame that needs more goes alone. Layouts and plans over a sixteenth of it are not kept for reuse.
constexpr uint64_t kPlanningBytes = uint64_t{512} << 20;
constexpr uint64_t kKeptPlanningBytes = kPlanningBytes / 16;

}  // namespace j2kcuda::limits
