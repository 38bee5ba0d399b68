#include "common/memory/host_allocator.h"

#include <cstring>
#include <functional>

#include "runtime/error.h"
#include "runtime/memory_pool.h"

namespace j2kcuda::gst {
namespace {

using Allocate = std::function<GstMemory*(size_t size, GstAllocationParams* wishes)>;

struct J2kCudaHostAllocator {
  GstAllocator parent;
  Allocate* allocate;
};

struct J2kCudaHostAllocatorClass {
  GstAllocatorClass parent_class;
};

G_DEFINE_TYPE(J2kCudaHostAllocator, host_allocator, GST_TYPE_ALLOCATOR)

Allocate& function_of(void* allocator) { return *static_cast<J2kCudaHostAllocator*>(allocator)->allocate; }

void host_allocator_class_init(J2kCudaHostAllocatorClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = [](GObject* self) {
    delete &function_of(self);
    G_OBJECT_CLASS(host_allocator_parent_class)->finalize(self);
  };
  GST_ALLOCATOR_CLASS(klass)->alloc = [](GstAllocator* self, gsize size, GstAllocationParams* wishes) {
    return function_of(self)(size, wishes);
  };
}

void host_allocator_init(J2kCudaHostAllocator* self) { self->allocate = new Allocate; }

Object<GstAllocator> make_allocator(Allocate allocate) {
  Object<GstAllocator> allocator(
      static_cast<GstAllocator*>(gst_object_ref_sink(g_object_new(host_allocator_get_type(), nullptr))));
  function_of(allocator.get()) = std::move(allocate);
  return allocator;
}

// A pool calls its allocator on the acquiring thread, but passes no reason back.
thread_local Status output_failure;

GQuark pinned_key() { return g_quark_from_static_string("j2kcuda-pinned"); }

}  // namespace

Object<GstAllocator> make_host_allocator(std::shared_ptr<Device> device, std::shared_ptr<void> context) {
  return make_allocator([context = std::move(context), device = std::move(device)](
                            size_t size, GstAllocationParams*) -> GstMemory* {
    void* data = nullptr;
    // GStreamer's own allocator aborts when memory runs out.
    output_failure =
        guarded([&] { data = device ? device->allocate(MemoryKind::kPinned, size) : g_try_malloc(size); });
    if (data == nullptr) return nullptr;
    std::memset(data, 0, size);
    return wrap_memory(data, size, {data, [context, device](void* held) {
                                      device ? device->release(MemoryKind::kPinned, held) : g_free(held);
                                    }});
  });
}

GstBuffer* acquire_from(GstBufferPool* pool) {
  output_failure = {};
  GstBuffer* buffer = nullptr;
  gst_buffer_pool_acquire_buffer(pool, &buffer, nullptr);
  if (buffer == nullptr && !output_failure.ok()) throw Error(output_failure.code, output_failure.message);
  return buffer;
}

Object<GstAllocator> make_input_allocator(std::shared_ptr<Device> device, std::shared_ptr<void> context) {
  constexpr size_t kLeastBytes = size_t{1} << 16;
  constexpr size_t kMostHeldBytes = size_t{1} << 30;
  constexpr size_t kAlignment = 256;
  struct Source {
    std::shared_ptr<void> context;
    std::unique_ptr<MemoryPool> pool;
  };
  const auto source = std::make_shared<Source>(
      Source{std::move(context),
             std::make_unique<MemoryPool>(std::move(device), MemoryKind::kPinned, kMostHeldBytes)});
  return make_allocator([source](size_t size, GstAllocationParams* wishes) {
    MemoryPool::Block block;
    if (size >= kLeastBytes && wishes->prefix == 0 && wishes->padding == 0 && wishes->align < kAlignment)
      guarded([&] { block = source->pool->take(size); });
    if (block.empty()) return gst_allocator_alloc(nullptr, size, wishes);
    GstMemory* memory = wrap_memory(
        block.data(), size, {block.data(), [source, block](void*) { source->pool->give_back(block); }});
    gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(memory), pinned_key(), memory, nullptr);
    return memory;
  });
}

bool is_pinned_input(GstBuffer* buffer) {
  if (gst_buffer_n_memory(buffer) != 1) return false;
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  GstMemory* whole = memory->parent != nullptr ? memory->parent : memory;
  return gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(whole), pinned_key()) != nullptr;
}

}  // namespace j2kcuda::gst
