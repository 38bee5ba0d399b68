#include "runtime/reduce.cuh"
#include "stages/comparison/comparison.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kComparingWarps = 8;
constexpr uint32_t kComparingThreads = kComparingWarps * kWarpSize;

J2K_DEVICE uint64_t squared_difference(uint32_t first, uint32_t second) {
  const auto difference = static_cast<int32_t>(first - second);
  return static_cast<uint64_t>(int64_t{difference} * difference);
}

// Of all the samples that two words hold.
template <class Sample>
J2K_DEVICE uint64_t compare_words(uint32_t first, uint32_t second) {
  uint64_t sum = 0;
#pragma unroll
  for (uint32_t shift = 0; shift < 32; shift += 8 * sizeof(Sample))
    sum += squared_difference(static_cast<Sample>(first >> shift), static_cast<Sample>(second >> shift));
  return sum;
}

// This lane's share of a chunk: every 32nd vector, and one of the samples behind the last whole vector.
template <class Sample>
J2K_DEVICE uint64_t compare_share(Workspace frame, const ComparedPlane& plane, uint32_t chunk) {
  constexpr uint32_t kVectorSamples = sizeof(uint4) / sizeof(Sample);
  static_assert(kComparedPlaneAlignment % sizeof(uint4) == 0);
  const uint32_t begin = chunk * kComparedChunkSamples;
  const uint32_t count = clamp_to(plane.samples - begin, 0U, kComparedChunkSamples);
  const Sample* first = in_global_memory(frame.at<Sample>(plane.offsets[0]) + begin);
  const Sample* second = in_global_memory(frame.at<Sample>(plane.offsets[1]) + begin);
  uint64_t sum = 0;
#pragma unroll 4
  for (uint32_t i = lane_index(); i < count / kVectorSamples; i += kWarpSize) {
    const uint4 a = reinterpret_cast<const uint4*>(first)[i];
    const uint4 b = reinterpret_cast<const uint4*>(second)[i];
    sum += compare_words<Sample>(a.x, b.x) + compare_words<Sample>(a.y, b.y) +
           compare_words<Sample>(a.z, b.z) + compare_words<Sample>(a.w, b.w);
  }
  const uint32_t rest = count - count % kVectorSamples + lane_index();
  return rest < count ? sum + squared_difference(first[rest], second[rest]) : sum;
}

// The last plane that starts at or before the chunk, and so never an empty one.
J2K_DEVICE ComparedPlane plane_of_chunk(const ComparedPlane* planes, uint32_t count, uint32_t chunk) {
  uint32_t begin = 0;
  for (uint32_t end = count; end - begin > 1;) {
    const uint32_t middle = (begin + end) / 2;
    (planes[middle].first_chunk <= chunk ? begin : end) = middle;
  }
  return planes[begin];
}

// A warp to a chunk.
__global__ void __launch_bounds__(kComparingThreads) compare_chunks(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const ComparisonTask task = *frame.at<ComparisonTask>(0);
  const uint32_t chunk = warp_in_row();
  if (chunk >= task.chunk_sums.count) return;
  const ComparedPlane plane = plane_of_chunk(frame[task.planes], task.planes.count, chunk);
  const uint32_t in_plane = chunk - plane.first_chunk;
  const uint64_t share = task.sample_bytes == 1   ? compare_share<uint8_t>(frame, plane, in_plane)
                         : task.sample_bytes == 2 ? compare_share<uint16_t>(frame, plane, in_plane)
                                                  : compare_share<uint32_t>(frame, plane, in_plane);
  const uint64_t sum = reduce_warp<kComparingWarps>(share, [](uint64_t a, uint64_t b) { return a + b; });
  if (lane_index() == 0) frame[task.chunk_sums][chunk] = sum;
}

// A warp to a plane.
__global__ void __launch_bounds__(kComparingThreads) total_chunk_sums(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const ComparisonTask task = *frame.at<ComparisonTask>(0);
  if (warp_in_row() >= task.planes.count) return;
  const ComparedPlane plane = frame[task.planes][warp_in_row()];
  SquaredError share;
  for (uint32_t chunk = lane_index(); chunk < plane.chunks(); chunk += kWarpSize)
    share.add({frame[task.chunk_sums][plane.first_chunk + chunk]});
  const SquaredError error = reduce_warp<kComparingWarps>(share, [](SquaredError a, const SquaredError& b) {
    a.add(b);
    return a;
  });
  if (lane_index() == 0) task.errors[warp_in_row()] = error;
}

}  // namespace

void launch_comparisons(const Batch& batch, std::span<const ComparisonTask* const> tasks, CudaStream stream) {
  uint32_t chunks = 0;
  uint32_t planes = 0;
  for (const ComparisonTask* task : tasks) {
    chunks = larger(chunks, task->chunk_sums.count);
    planes = larger(planes, task->planes.count);
  }
  launch(compare_chunks, warps_per_frame(chunks, batch, kComparingWarps), stream, batch);
  launch(total_chunk_sums, warps_per_frame(planes, batch, kComparingWarps), stream, batch);
}

}  // namespace j2kcuda
