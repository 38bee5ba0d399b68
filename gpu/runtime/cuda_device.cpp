// Device over the CUDA runtime. The driver is looked up at run time, so the library loads without one.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

#include "runtime/device.h"
#include "runtime/error.h"

namespace j2kcuda {

const void* probe_kernel();

namespace {

void check(cudaError_t result, const char* doing) {
  if (result != cudaSuccess) fail(StatusCode::kDeviceFailure, doing, " failed: ", cudaGetErrorString(result));
}

void check(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) fail(StatusCode::kDeviceFailure, doing, " failed: CUDA error ", result);
}

template <class Function>
Function* driver_function(const char* name) {
  constexpr unsigned kApiVersion = 12000;
  void* address = nullptr;
  const cudaError_t result =
      cudaGetDriverEntryPointByVersion(name, &address, kApiVersion, cudaEnableDefault, nullptr);
  if (result != cudaSuccess || address == nullptr) fail(StatusCode::kNoGpu, "the CUDA driver lacks ", name);
  return reinterpret_cast<Function*>(address);
}

struct Driver {
  decltype(&cuCtxPushCurrent) push = driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
  decltype(&cuCtxPopCurrent) pop = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
  decltype(&cuStreamQuery) query = driver_function<decltype(cuStreamQuery)>("cuStreamQuery");
  decltype(&cuDevicePrimaryCtxRetain) retain_primary =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(&cuDevicePrimaryCtxRelease) release_primary =
      driver_function<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

class ContextScope {
 public:
  explicit ContextScope(CudaContext context) { check(driver_.push(context), "entering the CUDA context"); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    CUcontext left = nullptr;
    driver_.pop(&left);
  }

 private:
  const Driver& driver_ = driver();
};

void check_device_exists(int device_id) {
  int devices = 0;
  const cudaError_t result = cudaGetDeviceCount(&devices);
  if (result == cudaErrorInsufficientDriver)
    fail(StatusCode::kNoGpu, "there is no NVIDIA driver for CUDA ", CUDART_VERSION / 1000);
  if (result != cudaSuccess) fail(StatusCode::kNoGpu, "CUDA reports: ", cudaGetErrorString(result));
  if (device_id < 0 || device_id >= devices)
    fail(StatusCode::kNoGpu, "there is no CUDA device ", device_id, " (", devices, " found)");
}

// In the current context. Only the driver knows which machine code a chip takes, and which PTX it can
// compile.
void check_kernels_load(int device_id) {
  cudaFuncAttributes attributes{};
  const cudaError_t result = cudaFuncGetAttributes(&attributes, probe_kernel());
  if (result == cudaSuccess) return;
  cudaGetLastError();
  if (result == cudaErrorMemoryAllocation)
    fail(StatusCode::kOutOfMemory, "the GPU has no memory left for our kernels");
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device_id);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device_id);
  fail(StatusCode::kNoGpu, "this build has no code that runs on this sm_", major, minor,
       " GPU with this driver (", cudaGetErrorString(result), "; see the gpu_architectures option)");
}

using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

// Whoever waits for it sleeps.
Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
        "creating a CUDA event");
  return {event, cudaEventDestroy};
}

class CudaQueue final : public DeviceQueue {
 public:
  explicit CudaQueue(CudaContext context) : scope_(context) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a CUDA stream");
    own_.reset(stream);
  }

  CudaStream select(std::optional<CudaStream> borrowed) override {
    return stream_ = borrowed.value_or(own_.get());
  }

  void copy(void* to, const void* from, size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "a copy to or from the GPU");
  }

  void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                 size_t rows) override {
    // In a copy to pageable memory, the driver waits for this stream's kernels, and meanwhile blocks the
    // launches of all other threads. Waiting here first blocks only this thread.
    cudaPointerAttributes destination{};
    check(cudaPointerGetAttributes(&destination, to), "looking up memory");
    if (destination.type == cudaMemoryTypeUnregistered) wait();
    check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows, cudaMemcpyDefault, stream_),
          "a copy to or from the GPU");
  }

  bool is_busy() override { return driver().query(stream_) == CUDA_ERROR_NOT_READY; }

  void wait() override {
    const cudaError_t launches = cudaGetLastError();
    if (driver().query(stream_) != CUDA_SUCCESS) {
      check(cudaEventRecord(done_.get(), stream_), "recording a CUDA event");
      check(cudaEventSynchronize(done_.get()), "work on the GPU");
    }
    check(launches, "launching a kernel");
  }

 private:
  ContextScope scope_;
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> own_{nullptr, cudaStreamDestroy};
  Event done_ = make_event();
  cudaStream_t stream_ = nullptr;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(CudaContext context) : context_(context) {
    const ContextScope scope(context_);
    int device_id = 0;
    check(cudaGetDevice(&device_id), "finding the context's device");
    check_kernels_load(device_id);
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device_id),
          "reading the device's properties");
    size_t free = 0;
    check(cudaMemGetInfo(&free, &total_bytes_), "reading the device's memory size");
  }

  void* allocate(MemoryKind kind, size_t bytes) override {
    const ContextScope scope(context_);
    void* memory = nullptr;
    const cudaError_t result = kind == MemoryKind::kDevice
                                   ? cudaMalloc(&memory, bytes)
                                   : cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
    if (result == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(result, "allocating memory");
    return memory;
  }

  void release(MemoryKind kind, void* memory) noexcept override {
    // A context that cannot be entered any more has taken its memory with it.
    guarded([&] {
      const ContextScope scope(context_);
      kind == MemoryKind::kDevice ? cudaFree(memory) : cudaFreeHost(memory);
    });
  }

  std::unique_ptr<DeviceQueue> make_queue() override { return std::make_unique<CudaQueue>(context_); }

  void wait_for(CudaStream stream) override {
    const ContextScope scope(context_);
    check(cudaStreamSynchronize(stream), "waiting for another element's CUDA stream");
  }

  std::shared_ptr<void> fence(CudaStream stream) override {
    const ContextScope scope(context_);
    Event event = make_event();
    check(cudaEventRecord(event.get(), stream), "recording a CUDA event");
    return fence_at(std::move(event));
  }

  std::shared_ptr<void> fence_all() override {
    const ContextScope scope(context_);
    // Drivers have it from 12.5 on.
    static const auto record = [] {
      void* address = nullptr;
      if (cudaGetDriverEntryPointByVersion("cuCtxRecordEvent", &address, 12050, cudaEnableDefault, nullptr) !=
          cudaSuccess)
        cudaGetLastError();
      return reinterpret_cast<decltype(&cuCtxRecordEvent)>(address);
    }();
    Event event = make_event();
    if (record == nullptr || record(context_, event.get()) != CUDA_SUCCESS) event.reset();
    return fence_at(std::move(event));
  }

  [[nodiscard]] int multiprocessors() const override { return multiprocessors_; }
  [[nodiscard]] size_t total_bytes() const override { return total_bytes_; }
  [[nodiscard]] size_t free_bytes() const noexcept override {
    size_t free = SIZE_MAX;
    size_t total = 0;
    // If it fails, so will the allocation that it is asked for.
    guarded([&] {
      const ContextScope scope(context_);
      check(cudaMemGetInfo(&free, &total), "reading the device's free memory");
    });
    return free;
  }

 private:
  // Without an event it waits for the whole device, which keeps a core spinning.
  [[nodiscard]] std::shared_ptr<void> fence_at(Event event) const {
    return {context_, [recorded = event.release()](CudaContext context) {
              guarded([&] {
                const ContextScope later(context);
                const Event owned(recorded, cudaEventDestroy);
                owned ? cudaEventSynchronize(recorded) : cudaDeviceSynchronize();
              });
            }};
  }

  CudaContext context_;
  int multiprocessors_ = 0;
  size_t total_bytes_ = 0;
};

}  // namespace

std::optional<std::string> gpu_problem(int device_id) {
  static std::mutex mutex;
  static std::map<int, Status> tried;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = tried.try_emplace(device_id);
  CUcontext context = nullptr;
  if (is_new) {
    entry->second = guarded([&] {
      check_device_exists(device_id);
      if (driver().retain_primary(&context, device_id) == CUDA_SUCCESS) open_device(context);
    });
  }
  if (context != nullptr) driver().release_primary(device_id);
  return entry->second.code == StatusCode::kNoGpu ? std::optional(entry->second.message) : std::nullopt;
}

int current_gpu() {
  int device_id = 0;
  return cudaGetDevice(&device_id) == cudaSuccess ? device_id : 0;
}

CudaContext primary_context(int device_id) {
  static std::mutex mutex;
  static std::map<int, CudaContext> retained;
  const std::lock_guard lock(mutex);
  if (const auto found = retained.find(device_id); found != retained.end()) return found->second;
  check_device_exists(device_id);
  CUcontext context = nullptr;
  if (const CUresult result = driver().retain_primary(&context, device_id); result != CUDA_SUCCESS) {
    fail(StatusCode::kNoGpu, "CUDA device ", device_id, " cannot be opened: CUDA error ", result);
  }
  return retained[device_id] = context;
}

std::shared_ptr<Device> open_device(CudaContext context) { return std::make_shared<CudaDevice>(context); }

}  // namespace j2kcuda
