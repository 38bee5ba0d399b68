#include "host_allocator.h"

#include <cstring>

#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

struct Source {
  std::shared_ptr<void> context;
  std::shared_ptr<Device> device;
};

struct Block {
  Source source;
  void* data;
};

struct J2kCudaHostAllocator {
  GstAllocator parent;
  Source* source;
};

struct J2kCudaHostAllocatorClass {
  GstAllocatorClass parent_class;
};

G_DEFINE_TYPE(J2kCudaHostAllocator, host_allocator, GST_TYPE_ALLOCATOR)

void free_block(gpointer data) {
  const std::unique_ptr<Block> block(static_cast<Block*>(data));
  block->source.device->release(MemoryKind::kPinned, block->data);
}

GstMemory* allocate(GstAllocator* allocator, gsize size, GstAllocationParams*) {
  const Source& source = *reinterpret_cast<J2kCudaHostAllocator*>(allocator)->source;
  if (!source.device) {
    // GStreamer's own allocator aborts when memory runs out.
    void* data = g_try_malloc0(size);
    return data != nullptr ? gst_memory_new_wrapped(GstMemoryFlags{}, data, size, 0, size, data, g_free)
                           : nullptr;
  }
  void* data = nullptr;
  guarded([&] { data = source.device->allocate(MemoryKind::kPinned, size); });
  if (data == nullptr) return nullptr;
  std::memset(data, 0, size);
  return gst_memory_new_wrapped(GstMemoryFlags{}, data, size, 0, size, new Block{source, data}, free_block);
}

void finalize(GObject* object) {
  delete reinterpret_cast<J2kCudaHostAllocator*>(object)->source;
  G_OBJECT_CLASS(host_allocator_parent_class)->finalize(object);
}

void host_allocator_class_init(J2kCudaHostAllocatorClass* klass) {
  G_OBJECT_CLASS(klass)->finalize = finalize;
  GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
}

void host_allocator_init(J2kCudaHostAllocator* self) { self->source = new Source; }

}  // namespace

Object<GstAllocator> make_host_allocator(std::shared_ptr<Device> device, std::shared_ptr<void> context) {
  auto* self = static_cast<J2kCudaHostAllocator*>(
      gst_object_ref_sink(g_object_new(host_allocator_get_type(), nullptr)));
  *self->source = {std::move(context), std::move(device)};
  return Object<GstAllocator>(&self->parent);
}

}  // namespace j2kcuda::gst
