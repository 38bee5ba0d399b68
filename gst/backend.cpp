#include "backend.h"

#include "engine/job_stream.h"
#include "host_allocator.h"
#include "runtime/error.h"

namespace j2kcuda::gst {

Backend::Backend(GstElement* element, BackendChoice choice, int device_id) {
  if (choice != BackendChoice::kCpu) {
    const Status status = guarded([&] {
      context_ = std::make_shared<SharedContext>(element, device_id);
      engine_ = Engine::shared(context_->handle());
    });
    if (status.ok()) return;
    if (choice == BackendChoice::kCuda) throw Error(status.code, status.message);
    context_.reset();
    GST_ELEMENT_WARNING(element, RESOURCE, NOT_FOUND,
                        ("Working on the CPU, since %s.", status.message.c_str()),
                        ("Set backend=cpu to ask for this, or backend=cuda to make it an error."));
  }
  engine_ = Engine::shared(nullptr);
}

bool Backend::answer_query(GstElement* element, GstQuery* query) const {
  return GST_QUERY_TYPE(query) == GST_QUERY_CONTEXT && context_ && context_->answer_query(element, query);
}

// A GPU with much memory also needs many frames to be kept busy.
uint64_t Backend::memory_cap(uint64_t wanted) const {
  if (wanted != 0) return wanted;
  return std::max<uint64_t>(kDefaultMemoryCap, is_cuda() ? engine_->device()->total_bytes() / 8 : 0);
}

GstMemory* Backend::wrap(std::shared_ptr<uint8_t> bytes, size_t size) const {
  struct Lease {
    std::shared_ptr<SharedContext> context;
    std::shared_ptr<uint8_t> bytes;
  };
  uint8_t* data = bytes.get();
  return wrap_memory(data, size, std::make_shared<Lease>(Lease{context_, std::move(bytes)}));
}

ActivePool Backend::make_pool(GstCaps* caps, const GstVideoInfo& info, bool on_device) const {
  ActivePool pool(on_device ? context_->make_pool().release() : gst_video_buffer_pool_new());
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, static_cast<guint>(info.size), 0, 0);
  gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (!on_device) {
    gst_buffer_pool_config_set_allocator(config, make_host_allocator(engine_->device(), context_).get(),
                                         nullptr);
  }
  if (!gst_buffer_pool_set_config(pool.get(), config) || !gst_buffer_pool_set_active(pool.get(), TRUE)) {
    fail(StatusCode::kOutOfMemory, "no ", on_device ? "device" : "host", " memory could be had for ",
         info.width, "x", info.height, " frames");
  }
  return pool;
}

}  // namespace j2kcuda::gst
