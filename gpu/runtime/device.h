// The few services that the engine needs from a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct CUctx_st;
struct CUstream_st;

namespace j2kcuda {

using CudaContext = CUctx_st*;
using CudaStream = CUstream_st*;

enum class MemoryKind { kDevice, kPinned };

// From device memory to pinned memory. Neither end need be aligned.
struct Download {
  uint8_t* to;
  const uint8_t* from;
  uint32_t bytes;
};

// How busy a device is. Kernels that give each GPU thread long serial work use it to spread that work over
// more warps while the device has room.
struct DeviceLoad {
  uint64_t spreadable_warps = 0;  // Of such kernels, waiting or running.
  int multiprocessors = 0;
};

// Ordered work on a device. A queue belongs to the thread that made it.
class DeviceQueue {
 public:
  virtual ~DeviceQueue() = default;

  // Chooses the stream for the calls that follow: a caller's, or the queue's own.
  virtual CudaStream select(std::optional<CudaStream> borrowed) = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                         size_t rows) = 0;
  virtual bool is_busy() { return false; }
  // Sleeps until everything queued has run. Throws if any of it failed.
  virtual void wait() = 0;

  // A small one is only noted, and must be launched with the others before the next wait.
  void download(uint8_t* pinned, const uint8_t* from, size_t bytes) {
    constexpr size_t kLargestNoted = size_t{1} << 17;
    if (bytes > kLargestNoted) return copy(pinned, from, bytes);
    noted_downloads.push_back({pinned, from, static_cast<uint32_t>(bytes)});
  }
  std::vector<Download> noted_downloads;
};

// One CUDA context. Any thread may call it.
class Device {
 public:
  virtual ~Device() = default;

  // Returns null when memory is exhausted.
  virtual void* allocate(MemoryKind kind, size_t bytes) = 0;
  virtual void release(MemoryKind kind, void* memory) noexcept = 0;
  virtual std::unique_ptr<DeviceQueue> make_queue() = 0;
  // Returns when all that is on someone else's stream has run.
  virtual void wait_for(CudaStream stream) = 0;
  // Marks what is on such a stream now. The result waits for that work when it is destroyed.
  virtual std::shared_ptr<void> fence(CudaStream stream) {
    wait_for(stream);
    return nullptr;
  }
  // The same for all streams of the context.
  virtual std::shared_ptr<void> fence_all() { return fence(nullptr); }
  [[nodiscard]] virtual int multiprocessors() const = 0;
  [[nodiscard]] virtual size_t total_bytes() const { return 0; }
  [[nodiscard]] virtual size_t free_bytes() const noexcept { return SIZE_MAX; }
};

// Why the device cannot run our kernels, or nothing if it can. The first call loads a kernel to find out, in
// a context that it does not keep. A device that is only busy has no problem.
std::optional<std::string> gpu_problem(int device_id);

// The calling thread's current device, as a framework may have set it; 0 if there is none.
int current_gpu();

// The device's primary context, which stays alive for the rest of the process. Throws kNoGpu.
CudaContext primary_context(int device_id);

// The context must outlive the result. Throws kNoGpu if our kernels cannot be loaded in it.
std::shared_ptr<Device> open_device(CudaContext context);

}  // namespace j2kcuda
