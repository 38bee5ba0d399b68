// The decoder's other kernel files, as C++.
#include "transform/kernels.cu"
#include "image/conversion_kernels.cu"
#include "image/resampling_kernels.cu"
#include "runtime/transfer_kernels.cu"
