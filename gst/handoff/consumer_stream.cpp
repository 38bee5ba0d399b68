#include "handoff/consumer_stream.h"

#include <dlfcn.h>
#include <j2kcuda/handoff.h>

#include <map>
#include <mutex>
#include <utility>

#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

// The CUDA runtime and GStreamer's loader have no call that marks the work of a whole context.
class ContextCalls {
 public:
  static const ContextCalls& loaded() {
    static const ContextCalls kCalls;
    return kCalls;
  }

  // Without an event, the fence waits for all that the context has been given by the time it is destroyed.
  [[nodiscard]] std::shared_ptr<void> fence(CudaContext context) const {
    constexpr unsigned kSleepsAndKeepsNoTime = 3;
    void* event = nullptr;
    within(context, [&] {
      if (record_ == nullptr || create_(&event, kSleepsAndKeepsNoTime) != 0) return;
      if (record_(context, event) != 0) destroy_(std::exchange(event, nullptr));
    });
    return {context, [this, event](CudaContext marked) {
              within(marked, [&] {
                if (event == nullptr || wait_for_event_(event) != 0) wait_for_context_();
                if (event != nullptr) destroy_(event);
              });
            }};
  }

 private:
  template <class... Arguments>
  using Call = int (*)(Arguments...);

  template <class... Arguments>
  Call<Arguments...> find(const char* name, bool is_needed = true) const {
    void* address = driver_ != nullptr ? dlsym(driver_, name) : nullptr;
    if (address == nullptr && is_needed) fail(StatusCode::kNoGpu, "the CUDA driver lacks ", name);
    return reinterpret_cast<Call<Arguments...>>(address);
  }

  // A context that cannot be entered runs nothing either.
  template <class Work>
  void within(CudaContext context, Work work) const {
    if (push_(context) != 0) return;
    work();
    pop_(&context);
  }

  void* const driver_ = dlopen("libcuda.so.1", RTLD_LAZY);
  const Call<CudaContext> push_ = find<CudaContext>("cuCtxPushCurrent_v2");
  const Call<CudaContext*> pop_ = find<CudaContext*>("cuCtxPopCurrent_v2");
  const Call<void**, unsigned> create_ = find<void**, unsigned>("cuEventCreate");
  const Call<void*> destroy_ = find<void*>("cuEventDestroy_v2");
  const Call<void*> wait_for_event_ = find<void*>("cuEventSynchronize");
  const Call<> wait_for_context_ = find<>("cuCtxSynchronize");
  const Call<CudaContext, void*> record_ = find<CudaContext, void*>("cuCtxRecordEvent", false);  // From 12.5.
};

}  // namespace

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
  if (reinterpret_cast<uintptr_t>(stream) <= kLastDefaultStream) return;
  ContextCalls::loaded();
  whole_context_ = primary_context(place.device_id);
}

std::shared_ptr<void> ConsumerStream::fence() const {
  std::shared_ptr<void> marked;
  // A device that can record nothing runs nothing either.
  guarded([&] {
    if (device_)
      marked =
          whole_context_ != nullptr ? ContextCalls::loaded().fence(whole_context_) : device_->fence(nullptr);
  });
  return marked;
}

}  // namespace j2kcuda::gst
