// The decoder's kernel files, as C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "blocks/kernels.cu"
#include "blocks/classic_kernels.cu"
#include "blocks/ht_kernels.cu"
#include "image/kernels.cu"
#include "runtime/upload_kernels.cu"
#include "transform/kernels.cu"
// NOLINTEND(bugprone-suspicious-include)
