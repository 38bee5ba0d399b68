// The tensor, statistics and comparison kernel files, as C++.
#include "stages/comparison/comparison_kernels.cu"
#include "stages/tensor/statistics_kernels.cu"
#include "stages/tensor/tensor_kernels.cu"
