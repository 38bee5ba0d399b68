#include <algorithm>

#include "runtime/simt.cuh"
#include "runtime/upload.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kUploadThreads = 256;
constexpr uint32_t kLoadsInFlight = 8;
// Few, since they wait on the bus and would keep other batches' kernels off the multiprocessors.
constexpr uint32_t kUploadBlocks = 16;

__global__ void __launch_bounds__(kUploadThreads)
    upload_frames(const __grid_constant__ Batch batch, const __grid_constant__ Uploads uploads,
                  uint32_t blocks) {
  const auto* from = reinterpret_cast<const uint4*>(uploads.sources[blockIdx.y]);
  auto* to = batch.frames[blockIdx.y].at<uint4>(0);
  const uint32_t count = (uploads.bytes[blockIdx.y] + 15) / 16;
  constexpr uint32_t kRound = kLoadsInFlight * kUploadThreads;
  for (uint32_t first = blockIdx.x * kRound + threadIdx.x; first < count; first += blocks * kRound) {
    uint4 values[kLoadsInFlight];
#pragma unroll
    for (uint32_t i = 0; i < kLoadsInFlight; ++i)
      values[i] = first + i * kUploadThreads < count ? from[first + i * kUploadThreads] : uint4{};
#pragma unroll
    for (uint32_t i = 0; i < kLoadsInFlight; ++i) {
      if (first + i * kUploadThreads < count) to[first + i * kUploadThreads] = values[i];
    }
  }
}

}  // namespace

void launch_uploads(const Batch& batch, const Uploads& uploads, CudaStream stream) {
  const uint32_t blocks =
      std::ranges::max(uploads.bytes) > 0 ? (kUploadBlocks + batch.count - 1) / batch.count : 0;
  launch(upload_frames, {blocks, batch.count, kUploadThreads}, stream, batch, uploads, blocks);
}

}  // namespace j2kcuda
