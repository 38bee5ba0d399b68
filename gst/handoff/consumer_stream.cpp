#include "handoff/consumer_stream.h"

#include <j2kcuda/handoff.h>

#include <map>
#include <mutex>

#include "runtime/error.h"

namespace j2kcuda::gst {

std::shared_ptr<Device> primary_device(int device_id) {
  static std::mutex mutex;
  // A tensor may be deleted after the static objects have been.
  static auto& devices = *new std::map<int, std::shared_ptr<Device>>;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Device>& device = devices[device_id];
  if (!device) device = open_device(primary_context(device_id));
  return device;
}

ConsumerStream::ConsumerStream(DLDevice place, void* stream) {
  if (place.device_type != kDLCUDA || stream == J2KCUDA_NO_STREAM) return;
  device_ = primary_device(place.device_id);
  // The legacy stream, 0 or 1, waits for every thread's default stream, 2.
  constexpr uintptr_t kLastDefaultStream = 2;
  is_default_ = reinterpret_cast<uintptr_t>(stream) <= kLastDefaultStream;
}

std::shared_ptr<void> ConsumerStream::fence() const {
  std::shared_ptr<void> marked;
  // A device that can record nothing runs nothing either.
  guarded([&] {
    if (device_) marked = is_default_ ? device_->fence(nullptr) : device_->fence_all();
  });
  return marked;
}

}  // namespace j2kcuda::gst
