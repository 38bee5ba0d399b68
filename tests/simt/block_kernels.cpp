// The block decoders' kernel files, as C++.
#include "blocks/classic_kernels.cu"
#include "blocks/ht_kernels.cu"
#include "blocks/kernels.cu"
