// The encoder's and the transcoder's kernel files, as C++.
#include "stages/blocks/encode_kernels.cu"
#include "stages/blocks/classic/encode_kernels.cu"
#include "stages/blocks/ht/encode_kernels.cu"
#include "stages/blocks/ht/refine_kernels.cu"
#include "stages/image/v210_kernels.cu"
#include "stages/transform/analysis_kernels.cu"
#include "stages/transform/dct_kernels.cu"
