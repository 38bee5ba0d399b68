// Copies to and from a device outside any job. They return when they are done, and throw Error.
#pragma once

#include "runtime/device.h"

namespace j2kcuda::gst {

// `enqueue` takes a DeviceQueue.
template <class Enqueue>
void copy_now(Device& device, Enqueue enqueue) {
  const std::unique_ptr<DeviceQueue> queue = device.make_queue();
  queue->select(std::nullopt);
  enqueue(*queue);
  queue->wait();
}

inline void copy_now(Device& device, void* to, const void* from, size_t bytes) {
  copy_now(device, [&](DeviceQueue& queue) { queue.copy(to, from, bytes); });
}

}  // namespace j2kcuda::gst
