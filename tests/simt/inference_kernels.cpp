// The tensor and statistics kernel files, as C++.
#include "image/statistics_kernels.cu"
#include "image/tensor_kernels.cu"
