// Reductions by CUB, apart from simt.cuh since its headers are slow to compile.
#pragma once

#include "runtime/simt.cuh"

#ifdef __CUDACC__
#include <cub/warp/warp_reduce.cuh>

namespace j2kcuda {

// Gives lane 0 what `combine` makes of all lanes' values. The block has `kWarps` warps.
template <uint32_t kWarps, class T, class Combine>
J2K_DEVICE T reduce_warp(T value, Combine combine) {
  __shared__ typename cub::WarpReduce<T>::TempStorage storage[kWarps];
  sync_warp();
  return cub::WarpReduce<T>(storage[warp_in_block()]).Reduce(value, combine);
}

}  // namespace j2kcuda
#endif
