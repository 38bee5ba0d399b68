// The block decoders' kernel files, as C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "blocks/classic_kernels.cu"
#include "blocks/ht_kernels.cu"
#include "blocks/kernels.cu"
// NOLINTEND(bugprone-suspicious-include)
