// Takes the place of the kernels and the CUDA device in a build without nvcc. No device can be
// opened, so nothing is ever launched.
#include "runtime/error.h"
#include "runtime/transfers.h"
#include "stages/bands/bands.h"
#include "stages/blocks/decoding.h"
#include "stages/blocks/encoding.h"
#include "stages/comparison/comparison.h"
#include "stages/huffman/huffman.h"
#include "stages/image/conversion.h"
#include "stages/image/v210.h"
#include "stages/tensor/statistics.h"
#include "stages/tensor/tensor.h"
#include "stages/transform/analysis.h"
#include "stages/transform/dct.h"
#include "stages/transform/synthesis.h"

namespace j2kcuda {
namespace {

constexpr const char* kReason = "this build has no CUDA support (nvcc was not found, or cuda was disabled)";

[[noreturn]] void refuse() { fail(StatusCode::kNoGpu, kReason); }

using Tables = std::span<const DecodeTables* const>;

}  // namespace

std::optional<std::string> gpu_problem(int) { return kReason; }
CudaContext primary_context(int) { refuse(); }
std::shared_ptr<Device> open_device(CudaContext) { refuse(); }
void launch_uploads(const Batch&, const Uploads&, CudaStream) { refuse(); }
void launch_downloads(std::span<const Download>, CudaStream) { refuse(); }
void launch_block_decoders(const Batch&, Tables, uint32_t, CudaStream) { refuse(); }
void launch_synthesis(const Batch&, Tables, CudaStream) { refuse(); }
void launch_conversions(const Batch&, std::span<const ConversionTables* const>, CudaStream) { refuse(); }
void launch_band_copies(const Batch&, std::span<const BandTables* const>, CudaStream) { refuse(); }
void launch_unpacking(const Batch&, std::span<const EncodeTables* const>, CudaStream) { refuse(); }
void launch_tensors(const Batch&, std::span<const TensorTask* const>, CudaStream) { refuse(); }
void launch_statistics(const Batch&, std::span<const StatisticsTask* const>, CudaStream) { refuse(); }
void launch_comparisons(const Batch&, std::span<const ComparisonTask* const>, CudaStream) { refuse(); }
void launch_analysis(const Batch&, std::span<const EncodeTables* const>, CudaStream) { refuse(); }
void launch_huffman_decoding(const HuffmanBatch&, CudaStream) { refuse(); }
void launch_inverse_dct(const Batch&, std::span<const uint32_t>, CudaStream) { refuse(); }
void launch_forward_dct(const Batch&, std::span<const uint32_t>, CudaStream) { refuse(); }
void launch_block_encoders(const Batch&, std::span<const EncodeTables* const>, uint32_t, CudaStream) {
  refuse();
}

}  // namespace j2kcuda
