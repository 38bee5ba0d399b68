// The entropy decoders' kernel files, as C++.
#include "stages/blocks/classic/decode_kernels.cu"
#include "stages/blocks/decode_kernels.cu"
#include "stages/blocks/ht/decode_kernels.cu"
#include "stages/huffman/huffman_kernels.cu"
