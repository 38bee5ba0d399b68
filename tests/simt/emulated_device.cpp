// A device whose memory is the host's and whose queues run their work at once.
#include <cstdlib>
#include <cstring>

#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/geometry.h"

namespace j2kcuda {
namespace {

class EmulatedQueue final : public DeviceQueue {
 public:
  CudaStream select(std::optional<CudaStream> borrowed) override { return borrowed.value_or(nullptr); }
  void copy(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                 size_t rows) override {
    for (size_t row = 0; row < rows; ++row) {
      copy(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch,
           row_bytes);
    }
  }
  void wait() override {}
};

class EmulatedDevice final : public Device {
 public:
  // Filled with a pattern, so that a kernel that counts on zeros gives wrong samples.
  void* allocate(MemoryKind, size_t bytes) override {
    constexpr size_t kAlignment = 256;
    void* memory = nullptr;
    return posix_memalign(&memory, kAlignment, bytes) == 0 ? std::memset(memory, 0xA7, bytes) : nullptr;
  }
  void release(MemoryKind, void* memory) noexcept override { std::free(memory); }
  std::unique_ptr<DeviceQueue> make_queue() override { return std::make_unique<EmulatedQueue>(); }
  void wait_for(CudaStream) override {}
  // So few that small pictures meet both full warps and split ones.
  [[nodiscard]] int multiprocessors() const override { return 1; }
};

}  // namespace

std::optional<std::string> gpu_problem(int device_id) {
  return device_id == 0 ? std::nullopt : std::optional(concat("there is no CUDA device ", device_id));
}

CudaContext primary_context(int device_id) {
  static char token;
  if (const auto problem = gpu_problem(device_id)) fail(StatusCode::kNoGpu, *problem);
  return reinterpret_cast<CudaContext>(&token);
}

std::shared_ptr<Device> open_device(CudaContext) { return std::make_shared<EmulatedDevice>(); }

}  // namespace j2kcuda
