// The tensor and statistics kernel files, as C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "image/statistics_kernels.cu"
#include "image/tensor_kernels.cu"
// NOLINTEND(bugprone-suspicious-include)
