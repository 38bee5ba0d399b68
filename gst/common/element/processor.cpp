#include "common/element/processor.h"

#include "common/element/logging.h"
#include "engine/job_queue.h"

namespace j2kcuda::gst {

Processor::Processor(GstElement* element, BackendChoice choice, int device_id) {
  Status status{StatusCode::kNoGpu, "backend=cpu asks for it"};
  if (choice != BackendChoice::kCpu) {
    status = guarded([&] {
      context_ = std::make_shared<SharedContext>(element, device_id);
      engine_ = Engine::shared(context_->handle());
    });
  }
  if (status.ok()) {
    J2K_DEBUG(element, "backend: cuda, since a GPU runs our kernels; context ", context_->handle(), ", ",
              engine_->device()->multiprocessors(), " multiprocessors");
    cuda_memory_ = make_cuda_memory(context_);
    device_id = context_->device_id();
    // A GPU that allows only one context has no primary one beside another's.
    guarded([&] {
      if (has_deepstream() && context_->handle() == primary_context(device_id))
        device_nvmm_ = std::make_unique<NvmmMemory>(device_id, engine_->device());
    });
  } else {
    if (choice == BackendChoice::kCuda) throw Error(status.code, status.message);
    J2K_DEBUG(element, "backend: cpu, since ", status.message);
    context_.reset();
    engine_ = Engine::shared(nullptr);
  }
  system_memory_ = make_system_memory(engine_->device(), context_);
  host_nvmm_ = std::make_unique<NvmmMemory>(std::max(device_id, 0), nullptr);
  if (status.ok() || choice != BackendChoice::kAuto) return;
  GST_ELEMENT_WARNING(element, RESOURCE, NOT_FOUND, ("Working on the CPU, since %s.", status.message.c_str()),
                      ("Set backend=cpu to ask for this, or backend=cuda to make it an error."));
}

bool Processor::answer_query(GstElement* element, GstQuery* query) const {
  return GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT && context_ && context_->answer_query(element, query);
}

const FrameMemory& Processor::memory_of(GstBuffer* buffer, const GstCaps* caps) const {
  if (!has_feature(caps, kNvmmFeature)) return memory(context_ && context_->can_read(buffer));
  return device_nvmm_ && device_nvmm_->is_on_its_gpu(buffer) ? *device_nvmm_ : *host_nvmm_;
}

// A GPU with much memory also needs many frames to be kept busy.
uint64_t Processor::memory_cap(uint64_t wanted) const {
  if (wanted != 0) return wanted;
  return std::max<uint64_t>(kDefaultMemoryCap, is_cuda() ? engine_->device()->total_bytes() / 8 : 0);
}

GstMemory* Processor::wrap(std::shared_ptr<uint8_t> bytes, size_t size) const {
  struct Lease {
    std::shared_ptr<SharedContext> context;
    std::shared_ptr<uint8_t> bytes;
  };
  uint8_t* data = bytes.get();
  return wrap_memory(data, size, std::make_shared<Lease>(Lease{context_, std::move(bytes)}));
}

}  // namespace j2kcuda::gst
