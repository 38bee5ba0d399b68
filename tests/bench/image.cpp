// bench-image: times the tensor and statistics stages on batches of UHD frames, far larger than the cache,
// beside a copy within device memory. Each batch's last result is checked against the CPU backend's.
#include <map>

#include <utility>

#include "bench/device_timing.h"
#include "engine/job_queue.h"
#include "jobs/tensor/statistics_job.h"
#include "jobs/tensor/tensor_job.h"
#include "support/tensors.h"

namespace j2kcuda::bench {
namespace {

constexpr int kWidth = 3840;
constexpr int kHeight = 2160;
constexpr size_t kFrames = 64;

using DeviceMemory = std::unique_ptr<uint8_t, decltype(&cudaFree)>;

DeviceMemory allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {static_cast<uint8_t*>(memory), cudaFree};
}

// Copies of one frame of noise.
struct Frames {
  explicit Frames(const PixelFormat& pixels) : on_host{{}, {kWidth, kHeight, pixels}} {
    const std::vector<PlaneShape> shapes = plane_shapes(pixels, kWidth, kHeight);
    for (const PlaneShape& shape : shapes) bytes.resize(bytes.size() + shape.row_bytes * shape.rows);
    uint32_t state = 1;
    for (size_t i = 0; i < bytes.size(); ++i) {
      state = state * 1664525 + 1013904223;
      bytes[i] = static_cast<uint8_t>(state >> (i % 2 == 1 && pixels.colours[0].depth == 10 ? 30 : 24));
    }
    memory = allocate(kFrames * bytes.size());
    const auto planes_at = [&](uint8_t* data) {
      std::vector<Surface::Plane> planes;
      for (const PlaneShape& shape : shapes)
        planes.push_back({std::exchange(data, data + shape.row_bytes * shape.rows), shape.row_bytes});
      return planes;
    };
    on_host.planes = planes_at(bytes.data());
    for (size_t i = 0; i < kFrames; ++i) {
      uint8_t* copy = memory.get() + i * bytes.size();
      check(cudaMemcpy(copy, i == 0 ? bytes.data() : memory.get(), bytes.size(), cudaMemcpyDefault));
      on_device.push_back({{planes_at(copy), true}, on_host.format});
    }
  }

  Blob bytes;
  DeviceMemory memory{nullptr, cudaFree};
  RawFrame on_host;
  std::vector<RawFrame> on_device;
};

void require(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message);
}

void print(const std::string& name, double seconds, size_t bytes) {
  std::cout << R"(, ")" << name << R"(": {"us": )" << 1e6 * seconds / kFrames << R"(, "rate": )"
            << static_cast<double>(kFrames * bytes) / seconds / 1e9 << "}";
}

void time_tensors(const std::string& name, const Frames& frames, const TensorSettings& settings) {
  const auto plan_for = [&](const TensorSettings& wanted) {
    return std::make_shared<TensorPlan>(wanted, frames.on_host.format, Reduction{{0, 0, kWidth, kHeight}});
  };
  const auto plan = plan_for(settings);
  const size_t size = plan->placement.shape.bytes();
  const DeviceMemory batch = allocate(kFrames * size);
  Blob expected(size);
  JobQueue host(Engine::shared(nullptr));
  TensorRequest reference{plan, frames.on_host, expected.data()};
  host.submit<TensorJob>({&reference, 1});
  JobQueue queue(Engine::shared(primary_context(0)));
  const double seconds = device_seconds(
      [&] {
        std::vector<TensorRequest> requests;
        for (size_t i = 0; i < kFrames; ++i)
          requests.push_back({plan, frames.on_device[i], batch.get() + i * size, true});
        queue.submit<TensorJob>(requests, CudaStream());
      },
      [&] {
        for (size_t i = 0; i < kFrames; ++i) require(queue.collect<TensorJob>().status);
      });
  Blob written(size);
  check(cudaMemcpy(written.data(), batch.get() + (kFrames - 1) * size, size, cudaMemcpyDefault));
  require(host.collect<TensorJob>().status);
  const double limit = settings.type == TensorType::kFloat32    ? 1e-5
                       : settings.type == TensorType::kBfloat16 ? 4e-3
                                                                : 1e-3;
  for (size_t at = 0; at < size / bytes_of(settings.type); at += 7) {
    if (!(std::abs(test::value_at(written, at, settings.type) -
                   test::value_at(expected, at, settings.type)) <= limit))
      throw std::runtime_error(name + " is wrong");
  }
  print(name, seconds, frames.bytes.size() + size);
}

void time_statistics(const std::string& name, const Frames& frames) {
  JobQueue host(Engine::shared(nullptr));
  StatisticsRequest reference{frames.on_host};
  host.submit<StatisticsJob>({&reference, 1});
  JobQueue queue(Engine::shared(primary_context(0)));
  StatisticsResult last;
  const double seconds = device_seconds(
      [&] {
        std::vector<StatisticsRequest> requests;
        for (const RawFrame& frame : frames.on_device) requests.push_back({frame});
        queue.submit<StatisticsJob>(requests, CudaStream());
      },
      [&] {
        for (size_t i = 0; i < kFrames; ++i) last = queue.collect<StatisticsJob>();
      });
  require(last.status);
  if (last.components != host.collect<StatisticsJob>().components)
    throw std::runtime_error(name + " is wrong");
  print(name, seconds, frames.bytes.size());
}

int run() {
  constexpr ColourModel kYcbcr = ColourModel::kYcbcr;
  constexpr Signal kVideo{.matrix = 1, .full_range = false};
  const std::map<std::string, PixelFormat> formats = {
      {"RGB", interleaved_format(ColourModel::kRgb, false, 8)},
      {"GBR_16", {ColourModel::kRgb, {}, 2, {{0, 0, 2, 16}, {1, 0, 2, 16}, {2, 0, 2, 16}}}},
      {"I422_10", {kYcbcr, kVideo, 2, {{0, 0, 2, 10}, {1, 0, 2, 10, 0, 2}, {2, 0, 2, 10, 0, 2}}}},
      {"NV12", {kYcbcr, kVideo, 1, {{0, 0, 1, 8}, {1, 0, 2, 8, 0, 2, 2}, {1, 1, 2, 8, 0, 2, 2}}}}};
  const std::shared_ptr<Engine> engine = Engine::shared(primary_context(0));
  std::cout << R"({"copy": )" << copy_gigabytes_per_second();
  for (const auto& [name, pixels] : formats) {
    const Frames frames(pixels);
    time_tensors(name + " to float32 nchw", frames, {});
    time_tensors(name + " to float16 nhwc", frames, {TensorLayout::kNhwc, TensorType::kFloat16});
    time_tensors(name + " to bfloat16 nchw", frames, {TensorLayout::kNchw, TensorType::kBfloat16});
    time_tensors(name + " to uint16 nchw", frames, {TensorLayout::kNchw, TensorType::kUint16});
    time_tensors(name + " to uint8 nhwc", frames, {TensorLayout::kNhwc, TensorType::kUint8});
    time_statistics(name + " statistics", frames);
    if (name != "RGB" && name != "I422_10") continue;
    time_tensors(name + " to 224 bilinear", frames, {.width = 224, .height = 224});
    time_tensors(name + " to 224 antialias", frames,
                 {.width = 224, .height = 224, .interpolation = Interpolation::kAntialias});
  }
  std::cout << "}\n";
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main() { return j2kcuda::bench::report_failure(j2kcuda::bench::run); }
