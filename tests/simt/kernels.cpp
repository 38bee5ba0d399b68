// The decoder's other kernel files, as C++.
#include "runtime/transfer_kernels.cu"
#include "stages/bands/band_kernels.cu"
#include "stages/image/conversion_kernels.cu"
#include "stages/image/resampling_kernels.cu"
#include "stages/transform/synthesis_kernels.cu"
