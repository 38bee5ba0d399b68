// The decoder's other kernel files, as C++.
#include "image/kernels.cu"
#include "runtime/transfer_kernels.cu"
#include "transform/kernels.cu"
