#include <algorithm>

#include "runtime/simt.cuh"
#include "runtime/transfers.h"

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

constexpr uint32_t kDownloadThreads = 256;

// As many as fit into a launch's 4 KiB of parameters.
struct Downloads {
  Download items[168];
};

// A thread block to each. The bus is slow with parts of lines, so the bytes up to the first whole line go one
// by one.
__global__ void __launch_bounds__(kDownloadThreads)
    download_pieces(const __grid_constant__ Downloads downloads) {
  constexpr uint32_t kUnit = sizeof(uint4);
  constexpr uint32_t kLine = 128;
  static_assert(kLine + kUnit <= kDownloadThreads);
  const auto [to, from, bytes] = downloads.items[blockIdx.x];
  const uint32_t head = min(static_cast<uint32_t>((0 - reinterpret_cast<uintptr_t>(to)) % kLine), bytes);
  const uint32_t units = (bytes - head) / kUnit;
  const auto skew = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(from + head) % 4);
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < units; i += kDownloadThreads) {
    const auto* words = reinterpret_cast<const uint32_t*>(from + head - skew) + 4 * i;
    const auto word = [&](int k) { return funnel_right(words[k], skew == 0 ? 0 : words[k + 1], 8 * skew); };
    reinterpret_cast<uint4*>(to + head)[i] = {word(0), word(1), word(2), word(3)};
  }
  const uint32_t single = threadIdx.x < head ? threadIdx.x : threadIdx.x + kUnit * units;
  if (single < bytes) to[single] = from[single];
}

}  // namespace

void launch_uploads(const Batch& batch, const Uploads& uploads, CudaStream stream) {
  const uint32_t blocks =
      std::ranges::max(uploads.bytes) > 0 ? (kUploadBlocks + batch.count - 1) / batch.count : 0;
  launch(upload_frames, {blocks, batch.count, kUploadThreads}, stream, batch, uploads, blocks);
}

void launch_downloads(std::span<const Download> downloads, CudaStream stream) {
  while (!downloads.empty()) {
    Downloads some{};
    const size_t count = std::min(downloads.size(), std::size(some.items));
    std::copy_n(downloads.begin(), count, some.items);
    launch(download_pieces, {static_cast<uint32_t>(count), 1, kDownloadThreads}, stream, some);
    downloads = downloads.subspan(count);
  }
}

}  // namespace j2kcuda
