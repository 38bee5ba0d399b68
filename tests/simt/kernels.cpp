// The decoder's other kernel files, as C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "image/kernels.cu"
#include "runtime/upload_kernels.cu"
#include "transform/kernels.cu"
// NOLINTEND(bugprone-suspicious-include)
