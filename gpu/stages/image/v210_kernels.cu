#include "runtime/simt.cuh"
#include "stages/image/v210.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kUnpackingThreads = 256;

// A thread block to a row.
__global__ void __launch_bounds__(kUnpackingThreads) unpack_v210(const __grid_constant__ Batch batch) {
  const Workspace frame = batch.frames[blockIdx.y];
  const Unpacking unpacking = encode_tables(frame).unpacking;
  const auto y = static_cast<int>(blockIdx.x);
  for (auto x = static_cast<int>(threadIdx.x); y < unpacking.height && x < unpacking.width;
       x += kUnpackingThreads)
    unpack_pixel(frame, unpacking, x, y);
}

}  // namespace

void launch_unpacking(const Batch& batch, std::span<const EncodeTables* const> tables, CudaStream stream) {
  launch_some(unpack_v210, kUnpackingThreads, batch, stream,
              [&](uint32_t frame) { return tables[frame]->unpacking.height; });
}

}  // namespace j2kcuda
