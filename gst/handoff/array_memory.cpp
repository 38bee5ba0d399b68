#include "handoff/array_memory.h"

#include <mutex>

#include "common/memory/cuda_bridge.h"
#include "common/memory/plain_copies.h"
#include "handoff/consumer_stream.h"
#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

// GStreamer's CUDA memory cannot wrap a pointer before 1.24, has one allocation for all planes, and has no
// format for grey.
struct DeviceArray : GstMemory {
  uint8_t* data = nullptr;
  std::shared_ptr<Device> device;
  std::shared_ptr<void> owner;
  std::mutex mutex;
  std::unique_ptr<uint8_t[]> host_copy;

  void download() {
    auto copy = std::make_unique_for_overwrite<uint8_t[]>(maxsize);
    copy_now(*device, copy.get(), data, maxsize);
    host_copy = std::move(copy);
  }
};

gpointer map_array(GstMemory* memory, gsize, GstMapFlags flags) {
  auto& array = *static_cast<DeviceArray*>(memory);
  if ((flags & kMapCuda) != 0) return array.data;
  const std::lock_guard lock(array.mutex);
  if (!array.host_copy) guarded([&] { array.download(); });
  return array.host_copy.get();
}

GstAllocator* array_allocator() {
  static GstAllocator* const kAllocator = [] {
    const auto init_class = [](gpointer klass, gpointer) {
      GST_ALLOCATOR_CLASS(klass)->free = [](GstAllocator*, GstMemory* memory) {
        delete static_cast<DeviceArray*>(memory);
      };
    };
    const GType type =
        g_type_register_static_simple(GST_TYPE_ALLOCATOR, "J2kCudaArrayAllocator", sizeof(GstAllocatorClass),
                                      init_class, sizeof(GstAllocator), nullptr, GTypeFlags{});
    auto* allocator = static_cast<GstAllocator*>(gst_object_ref_sink(g_object_new(type, nullptr)));
    allocator->mem_type = "J2kCudaArray";
    allocator->mem_map = map_array;
    allocator->mem_unmap = [](GstMemory*) {};
    // The default copy is in system memory.
    allocator->mem_share = allocator->mem_copy;
    GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
    GST_OBJECT_FLAG_SET(allocator, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    return allocator;
  }();
  return kAllocator;
}

}  // namespace

GstMemory* lend_array(uint8_t* data, size_t bytes, DLDevice place, std::shared_ptr<void> owner) {
  if (place.device_type != kDLCUDA) {
    GstMemory* memory = wrap_memory(data, bytes, std::move(owner));
    GST_MINI_OBJECT_FLAG_SET(memory, GST_MEMORY_FLAG_READONLY);
    return memory;
  }
  auto array = std::make_unique<DeviceArray>();
  array->data = data;
  array->device = primary_device(place.device_id);
  array->owner = std::move(owner);
  gst_memory_init(array.get(), GST_MEMORY_FLAG_READONLY, array_allocator(), nullptr, bytes, 0, 0, bytes);
  gst_mini_object_set_qdata(&array->mini_object, array_context_key(), primary_context(place.device_id),
                            nullptr);
  return array.release();
}

}  // namespace j2kcuda::gst
