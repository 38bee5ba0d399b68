// The encoder's and the transcoder's kernel files, as C++.
#include "blocks/encode_kernels.cu"
#include "blocks/classic_encode_kernels.cu"
#include "blocks/ht_encode_kernels.cu"
#include "blocks/ht_refine_kernels.cu"
#include "image/v210_kernels.cu"
#include "transform/analysis_kernels.cu"
#include "transform/dct_kernels.cu"
