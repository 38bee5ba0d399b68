// The work that a DLPack consumer or producer has queued on the GPU.
#pragma once

#include <dlpack/dlpack.h>

#include "runtime/device.h"

namespace j2kcuda::gst {

// The device's primary context. Throws Error.
std::shared_ptr<Device> primary_device(int device_id);

// A stream may be destroyed while its tensors live and its work is still queued, so no handle is kept.
class ConsumerStream {
 public:
  // `stream` is as in j2kcuda/handoff.h. Throws Error.
  ConsumerStream(DLDevice place, void* stream);

  // Marks the work queued so far, without waiting. The result, which may be null, waits for that work when it
  // is destroyed.
  [[nodiscard]] std::shared_ptr<void> fence() const;

 private:
  std::shared_ptr<Device> device_;  // Null if there is nothing to wait for.
  bool is_default_ = false;  // Such a stream lasts as long as the process. For any other, all streams count.
};

}  // namespace j2kcuda::gst
