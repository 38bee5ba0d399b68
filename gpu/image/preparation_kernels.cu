#include <algorithm>

#include "image/preparation.h"
#include "runtime/simt.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kPreparationThreads = 256;

// A thread block to a row.
__global__ void __launch_bounds__(kPreparationThreads) prepare_rows(const __grid_constant__ Batch batch) {
  __shared__ Preparation preparation;
  const Workspace frame = batch.frames[blockIdx.y];
  const auto y = static_cast<int>(blockIdx.x);
  if (y >= encode_tables(frame).preparation.height) return;
  copy_to_shared(preparation, encode_tables(frame).preparation);
  for (auto x = static_cast<int>(threadIdx.x); x < preparation.width; x += kPreparationThreads)
    prepare_pixel(frame, preparation, x, y);
}

}  // namespace

void launch_preparation(const Batch& batch, std::span<const EncodeTables* const> tables, CudaStream stream) {
  uint32_t rows = 0;
  for (const EncodeTables* frame : tables) rows = std::max<uint32_t>(rows, frame->preparation.height);
  launch(prepare_rows, {rows, batch.count, kPreparationThreads}, stream, batch);
}

}  // namespace j2kcuda
