#include <algorithm>

#include "image/convert_cell.h"
#include "runtime/simt.cuh"

namespace j2kcuda {
namespace {

constexpr uint32_t kThreads = 256;
constexpr uint32_t kCellsPerThread = 8;
constexpr uint32_t kCellsPerBlock = kThreads * kCellsPerThread;

__global__ void __launch_bounds__(kThreads) convert_pixels(const __grid_constant__ Batch batch) {
  __shared__ Conversion conversion;
  const Workspace frame = batch.frames[blockIdx.y];
  const uint32_t first = blockIdx.x * kCellsPerBlock;
  const uint32_t end = min(first + kCellsPerBlock, frame.tables().conversion_cells);
  if (first >= end) return;
  copy_to_shared(conversion, *frame.at<Conversion>(frame.tables().conversion));
  const CellConverter converter(frame, conversion);
  const auto columns = static_cast<uint32_t>(conversion.cell_columns());
  for (uint32_t cell = first + threadIdx.x; cell < end; cell += kThreads) {
    converter.convert(static_cast<int>(cell % columns), static_cast<int>(cell / columns));
  }
}

}  // namespace

void launch_conversion(const Batch& batch, std::span<const FrameTables* const> tables, CudaStream stream) {
  uint32_t cells = 0;
  for (const FrameTables* frame : tables) cells = std::max(cells, frame->conversion_cells);
  launch(convert_pixels, {(cells + kCellsPerBlock - 1) / kCellsPerBlock, batch.count, kThreads}, stream,
         batch);
}

}  // namespace j2kcuda
