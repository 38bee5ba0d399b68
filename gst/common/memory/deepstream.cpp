#include "common/memory/deepstream.h"

#include <dlfcn.h>

#include "runtime/error.h"

namespace j2kcuda::gst {
namespace {

using NewPool = GstBufferPool* (*)();

// The library registers types, so it is never unloaded.
NewPool pool_constructor() {
  static const NewPool kFound = []() -> NewPool {
    for (const std::string& folder : {std::string(), concat(kDeepStreamFolder, "/")}) {
      void* library = dlopen((folder + kDeepStreamPoolLibrary).c_str(), RTLD_NOW | RTLD_LOCAL);
      if (void* found = library != nullptr ? dlsym(library, "gst_nvds_buffer_pool_new") : nullptr)
        return reinterpret_cast<NewPool>(found);
      const char* cause = dlerror();
      GST_INFO("DeepStream, which only NVMM needs, is not there: %s", cause);
    }
    return nullptr;
  }();
  return kFound;
}

void set_pool_fields(GstStructure* config, GstCaps* caps, guint bytes, NvmmKind kind, int gpu_id) {
  gst_buffer_pool_config_set_params(config, caps, bytes, 0, 0);
  gst_structure_set(config, "memtype", G_TYPE_UINT, static_cast<guint>(kind), "gpu-id", G_TYPE_UINT,
                    static_cast<guint>(gpu_id), "batch-size", G_TYPE_UINT, 1U, nullptr);
}

// NvBufSurface has grown between releases. A pool that is told another size cuts its buffers short, or frees
// each one that comes back. So the size is read from a buffer.
guint measure_surface(NvmmKind kind, int gpu_id) {
  const Object<GstBufferPool> pool = new_deepstream_pool();
  const Mini<GstCaps> caps(
      gst_caps_from_string("video/x-raw(memory:NVMM), format=RGBA, width=64, height=64"));
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  set_pool_fields(config, caps.get(), sizeof(NvmmSurface), kind, gpu_id);
  GstBuffer* buffer = nullptr;
  if (gst_buffer_pool_set_config(pool.get(), config) && gst_buffer_pool_set_active(pool.get(), TRUE))
    gst_buffer_pool_acquire_buffer(pool.get(), &buffer, nullptr);
  const gsize bytes = buffer != nullptr ? gst_buffer_get_size(Mini<GstBuffer>(buffer).get()) : 0;
  gst_buffer_pool_set_active(pool.get(), FALSE);
  if (bytes == 0) fail(StatusCode::kOutOfMemory, "DeepStream cannot allocate a surface on GPU ", gpu_id);
  return static_cast<guint>(bytes);
}

}  // namespace

bool has_deepstream() { return pool_constructor() != nullptr; }

bool nvmm_holds(GstVideoFormat format) {
  return nvmm_colour_format(format, GST_VIDEO_COLOR_MATRIX_BT601, false) && has_deepstream();
}

std::optional<uint32_t> nvmm_colour_format(GstVideoFormat format, GstVideoColorMatrix matrix,
                                           bool is_full_range) {
  constexpr uint32_t kRgba = 19;
  constexpr struct {
    GstVideoColorMatrix matrix;
    bool is_full_range;
    uint32_t i420;
    uint32_t nv12;
  } kCodes[] = {{GST_VIDEO_COLOR_MATRIX_BT601, false, 2, 6},
                {GST_VIDEO_COLOR_MATRIX_BT601, true, 4, 7},
                {GST_VIDEO_COLOR_MATRIX_BT709, false, 31, 33},
                {GST_VIDEO_COLOR_MATRIX_BT709, true, 32, 34},
                {GST_VIDEO_COLOR_MATRIX_BT2020, false, 35, 36}};
  if (format == GST_VIDEO_FORMAT_RGBA) return kRgba;
  for (const auto& code : kCodes) {
    if (code.matrix != matrix || code.is_full_range != is_full_range) continue;
    if (format == GST_VIDEO_FORMAT_I420) return code.i420;
    if (format == GST_VIDEO_FORMAT_NV12) return code.nv12;
  }
  return std::nullopt;
}

Object<GstBufferPool> new_deepstream_pool() {
  GstBufferPool* pool = pool_constructor()();
  return Object<GstBufferPool>(g_object_is_floating(pool) ? GST_BUFFER_POOL(gst_object_ref_sink(pool))
                                                          : pool);
}

void configure_deepstream_pool(GstStructure* config, NvmmKind kind, int gpu_id) {
  static const guint kSurfaceBytes = measure_surface(kind, gpu_id);
  GstCaps* caps = nullptr;
  gst_buffer_pool_config_get_params(config, &caps, nullptr, nullptr, nullptr);
  set_pool_fields(config, Mini<GstCaps>(gst_caps_ref(caps)).get(), kSurfaceBytes, kind, gpu_id);
}

}  // namespace j2kcuda::gst
