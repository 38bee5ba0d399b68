// The tensor and statistics kernel files, as C++.
#include "stages/tensor/statistics_kernels.cu"
#include "stages/tensor/tensor_kernels.cu"
