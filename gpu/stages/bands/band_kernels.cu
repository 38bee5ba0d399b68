#include "runtime/simt.cuh"
#include "stages/bands/bands.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kBandThreads = 256;
constexpr uint32_t kSamplesInBlock = 16 * kBandThreads;

// Threads take the samples in the order of an interleaved array, which is one end of most copies.
__global__ void __launch_bounds__(kBandThreads) copy_bands(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const BandTables tables = *frame.at<BandTables>(0);
  const uint32_t bands = tables.copies.count;
  const auto width = static_cast<uint32_t>(tables.width);
  const uint64_t first = uint64_t{blockIdx.x} * kSamplesInBlock;
  const auto first_band = static_cast<uint32_t>(first % bands);
  const auto left = static_cast<uint32_t>(first / bands % width);
  const uint64_t top = first / bands / width;
  if (top >= static_cast<uint64_t>(tables.height)) return;
  for (uint32_t i = first_band + threadIdx.x; i < first_band + kSamplesInBlock; i += kBandThreads) {
    const uint32_t pixel = left + i / bands;
    copy_band_sample(frame, tables, i % bands, static_cast<int>(pixel % width),
                     static_cast<int>(top + pixel / width));
  }
}

}  // namespace

void launch_band_copies(const Batch& batch, std::span<const BandTables* const> tables, CudaStream stream) {
  launch_some(copy_bands, kBandThreads, batch, stream, [&](uint32_t frame) {
    const int64_t samples = tables[frame] == nullptr ? 0 : tables[frame]->samples();
    return static_cast<int>((samples + kSamplesInBlock - 1) / kSamplesInBlock);
  });
}

}  // namespace j2kcuda
