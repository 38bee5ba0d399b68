// Signed samples reach cudaimagestats raised by half their range. Their magnitudes, of which the norms are
// made, are then their distances from a flat picture of that half.
#pragma once

#include <vector>

#include "common/memory/plain_copies.h"
#include "jobs/tensor/raw_input.h"

namespace j2kcuda::gst {

// That picture. All its rows are one row in memory.
class SignedZero {
 public:
  // `device` is null for the CPU backend. Throws Error.
  SignedZero(const RawFormat& format, const std::shared_ptr<Device>& device) {
    const int depth = format.place(0).depth;
    // Kernels read whole runs of samples.
    row_.assign(round_up(static_cast<size_t>(format.width), size_t{128}),
                static_cast<uint16_t>(1 << (depth - 1)));
    auto* data = reinterpret_cast<uint8_t*>(row_.data());
    if (device) data = upload(device);
    frame.planes.assign(3, {data, 0});
    frame.on_device = device != nullptr;
    frame.format = {format.width, format.height, planar_format(format.pixels.model, {}, false, depth)};
  }

  RawFrame frame;

 private:
  uint8_t* upload(const std::shared_ptr<Device>& device) {
    const size_t bytes = row_.size() * sizeof row_.front();
    void* memory = device->allocate(MemoryKind::kDevice, bytes);
    if (memory == nullptr) fail(StatusCode::kOutOfMemory, "out of device memory");
    device_row_.reset(memory, [device](void* held) { device->release(MemoryKind::kDevice, held); });
    copy_now(*device, memory, row_.data(), bytes);
    return static_cast<uint8_t*>(memory);
  }

  std::vector<uint16_t> row_;
  std::shared_ptr<void> device_row_;
};

}  // namespace j2kcuda::gst
