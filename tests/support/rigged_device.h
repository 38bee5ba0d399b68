// The real device, with a gate before each batch, faults to order, and a count of its memory.
#pragma once

#include <atomic>

#include "runtime/device.h"
#include "runtime/error.h"

namespace j2kcuda::test {

class RiggedDevice final : public Device {
 public:
  void* allocate(MemoryKind kind, size_t bytes) override {
    count_call();
    if (bytes < failing_below) fail(StatusCode::kDeviceFailure, "an allocation was rigged to fail");
    void* memory = kind == scarce_kind && allocations_left-- <= 0 ? nullptr : real_->allocate(kind, bytes);
    blocks_held += memory != nullptr ? 1 : 0;
    return memory;
  }
  void release(MemoryKind kind, void* memory) noexcept override {
    --blocks_held;
    real_->release(kind, memory);
  }
  std::unique_ptr<DeviceQueue> make_queue() override { return std::make_unique<RiggedQueue>(*this); }
  void wait_for(CudaStream stream) override { real_->wait_for(stream); }
  [[nodiscard]] int multiprocessors() const override { return real_->multiprocessors(); }
  [[nodiscard]] size_t free_bytes() const noexcept override { return stated_free_bytes; }

  std::atomic<size_t> stated_free_bytes = SIZE_MAX;
  std::atomic<MemoryKind> scarce_kind = MemoryKind::kDevice;
  std::atomic<int> allocations_left = INT32_MAX;
  std::atomic<int> calls_before_failure = -1;  // Only that one call fails.
  std::atomic<size_t> failing_below = 0;
  std::atomic<bool> is_open = true;
  std::atomic<int> batches = 0;
  std::atomic<int> blocks_held = 0;

 private:
  void count_call() {
    if (calls_before_failure-- == 0) fail(StatusCode::kDeviceFailure, "a CUDA call was rigged to fail");
  }

  class RiggedQueue final : public DeviceQueue {
   public:
    explicit RiggedQueue(RiggedDevice& device) : device_(device), real_(device.real_->make_queue()) {}

    CudaStream select(std::optional<CudaStream> borrowed) override {
      ++device_.batches;
      device_.is_open.wait(false);
      return real_->select(borrowed);
    }
    void copy(void* to, const void* from, size_t bytes) override {
      device_.count_call();
      real_->copy(to, from, bytes);
    }
    void copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                   size_t rows) override {
      device_.count_call();
      real_->copy_rows(to, to_pitch, from, from_pitch, row_bytes, rows);
    }
    void wait() override {
      real_->wait();
      device_.count_call();
    }

   private:
    RiggedDevice& device_;
    std::unique_ptr<DeviceQueue> real_;
  };

  std::shared_ptr<Device> real_ = open_device(primary_context(0));
};

}  // namespace j2kcuda::test
