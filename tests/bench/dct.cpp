// bench-dct: times the two DCT kernels on a batch of UHD 4:2:0 frames, far larger than the cache, beside a
// copy within device memory. Each rate is the bytes read and written, in GB/s.
#include <cstring>

#include "bench/device_timing.h"
#include "formats/jpeg/jpeg.h"
#include "stages/transform/dct.h"

namespace j2kcuda::bench {
namespace {

constexpr uint32_t kFrames = 32;
constexpr JpegShape kShape{3840, 2160, ColourModel::kYcbcr, {{{2, 2}, {1, 1}, {1, 1}}}};

Blob make_workspace() {
  DctTables tables = plan_dct(kShape);
  Blob memory(round_up<size_t>(place_dct_samples(tables, 0), 256));
  for (int c = 0; c < 3; ++c) tables.planes[c].set_steps(jpeg_steps(90)[std::min(c, 1)]);
  dct_tables(Workspace(memory.data())) = tables;
  test::Random random(1);
  for (size_t at = tables.planes[0].samples; at < memory.size(); ++at)
    memory[at] = static_cast<uint8_t>(random.between(0, 255));
  return memory;
}

Blob download(Workspace frame, size_t bytes) {
  Blob memory(bytes);
  check(cudaMemcpy(memory.data(), frame.at<uint8_t>(0), bytes, cudaMemcpyDefault));
  return memory;
}

int peak_difference(Blob& a, Blob& b) {
  const DctTables& tables = dct_tables(Workspace(a.data()));
  int peak = 0;
  for (uint64_t at = tables.planes[0].coefficients; at < tables.coefficients_end; at += 2)
    peak =
        std::max(peak, std::abs(*Workspace(a.data()).at<int16_t>(at) - *Workspace(b.data()).at<int16_t>(at)));
  return peak;
}

int run() {
  Blob expected = make_workspace();
  const size_t size = expected.size();
  uint8_t* memory = nullptr;
  check(cudaMalloc(reinterpret_cast<void**>(&memory), size * kFrames));
  Batch batch{.count = kFrames};
  for (uint32_t i = 0; i < kFrames; ++i) {
    batch.frames[i] = Workspace(memory + i * size);
    check(cudaMemcpy(memory + i * size, expected.data(), size, cudaMemcpyDefault));
  }
  const DctTables tables = dct_tables(Workspace(expected.data()));
  const std::vector<uint32_t> tiles(kFrames, tables.tiles);
  double bytes = 0;
  for (const DctPlane& plane : tables.planes) bytes += 3.0 * kDctSamples * plane.blocks() * kFrames;

  const auto gigabytes_per_second = [&](auto work) { return bytes / device_seconds(work) / 1e9; };
  const double copy = copy_gigabytes_per_second();
  const double forward = gigabytes_per_second([&] { launch_forward_dct(batch, tiles, nullptr); });
  Blob transformed = download(batch.frames[kFrames - 1], size);
  forward_dct_on_host(Workspace(expected.data()));
  if (peak_difference(transformed, expected) > 1) throw std::runtime_error("the forward DCT is wrong");
  const double inverse = gigabytes_per_second([&] { launch_inverse_dct(batch, tiles, nullptr); });
  inverse_dct_on_host(Workspace(transformed.data()));
  if (download(batch.frames[kFrames - 1], size) != transformed)
    throw std::runtime_error("the inverse DCT is wrong");
  check(cudaFree(memory));
  std::cout << R"({"copy": )" << copy << R"(, "forward": )" << forward << R"(, "inverse": )" << inverse
            << "}\n";
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main() { return j2kcuda::bench::report_failure(j2kcuda::bench::run); }
