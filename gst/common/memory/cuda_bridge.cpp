#include "common/memory/cuda_bridge.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "runtime/error.h"

bool j2kcuda::gst::cuda_memory_copies(GstVideoFormat format, int64_t height) {
  const GstVideoFormatInfo& info = *gst_video_format_get_info(format);
  return height % 2 == 0 || info.n_planes < 3 || info.h_sub[1] == 0;
}

void j2kcuda::gst::DownstreamReaders::wait(Device& device) {
  std::unique_lock lock(mutex_);
  const std::optional<std::shared_ptr<CUstream_st>> stream = stream_;
  lock.unlock();
  if (stream) device.wait_for(stream->get());
}

#if !J2KCUDA_HAVE_CUDA || !GST_CHECK_VERSION(1, 24, 0)
void j2kcuda::gst::DownstreamReaders::learn(GstPad*, GstQuery*) {}
void j2kcuda::gst::DownstreamReaders::learn_again(GstPad*) {}
#endif

#if J2KCUDA_HAVE_CUDA

#define GST_USE_UNSTABLE_API
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudacontext.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

namespace j2kcuda::gst {
namespace {

static_assert(kMapCuda == GST_MAP_CUDA);

// Of the formats that we read or write.
constexpr GstVideoFormat kCudaFormats[] = {
    GST_VIDEO_FORMAT_I420,      GST_VIDEO_FORMAT_NV12,       GST_VIDEO_FORMAT_Y42B,
    GST_VIDEO_FORMAT_Y444,      GST_VIDEO_FORMAT_I420_10LE,  GST_VIDEO_FORMAT_I422_10LE,
    GST_VIDEO_FORMAT_I422_12LE, GST_VIDEO_FORMAT_P010_10LE,  GST_VIDEO_FORMAT_P016_LE,
    GST_VIDEO_FORMAT_Y444_16LE, GST_VIDEO_FORMAT_RGB,        GST_VIDEO_FORMAT_BGR,
    GST_VIDEO_FORMAT_RGBA,      GST_VIDEO_FORMAT_BGRA,       GST_VIDEO_FORMAT_RGBx,
    GST_VIDEO_FORMAT_BGRx,      GST_VIDEO_FORMAT_RGBP,       GST_VIDEO_FORMAT_GBR,
    GST_VIDEO_FORMAT_GBRA,      GST_VIDEO_FORMAT_RGB10A2_LE, GST_VIDEO_FORMAT_UYVY,
    GST_VIDEO_FORMAT_YUY2,
#if GST_CHECK_VERSION(1, 24, 0)
    GST_VIDEO_FORMAT_GBR_10LE,  GST_VIDEO_FORMAT_GBR_12LE,   GST_VIDEO_FORMAT_GBR_16LE,
    GST_VIDEO_FORMAT_Y444_10LE, GST_VIDEO_FORMAT_Y444_12LE,  GST_VIDEO_FORMAT_I420_12LE,
#endif
};

// A field of a context query that our own elements leave unanswered.
constexpr const char* kOthersOnly = "j2kcuda-others-only";

GstCudaContext* as_context(const Object<GstObject>& object) { return GST_CUDA_CONTEXT_CAST(object.get()); }

int device_id_of(GstCudaContext* context) {
  guint device_id = 0;
  g_object_get(context, "cuda-device-id", &device_id, nullptr);
  return static_cast<int>(device_id);
}

// Null unless it is all of the buffer.
GstCudaMemory* cuda_memory_of(GstBuffer* buffer) {
  GstMemory* memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : nullptr;
  return memory != nullptr && gst_is_cuda_memory(memory) ? GST_CUDA_MEMORY_CAST(memory) : nullptr;
}

// The context that was last set on the element, if it is on that device.
Object<GstObject> offered_context(GstElement* element, int device_id) {
  const Mini<GstContext> offer(gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE));
  GstCudaContext* context = nullptr;
  if (offer) gst_cuda_handle_set_context(element, offer.get(), device_id, &context);
  return Object<GstObject>(GST_OBJECT_CAST(context));
}

void ask_neighbour(GstElement* element, const char* pad_name) {
  const Object<GstPad> pad(gst_element_get_static_pad(element, pad_name));
  const Mini<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
  GstContext* offer = nullptr;
  if (pad && gst_pad_peer_query(pad.get(), query.get())) gst_query_parse_context(query.get(), &offer);
  if (offer != nullptr) gst_element_set_context(element, offer);
}

// Left to itself GStreamer makes a context for each pipeline, and contexts take turns on the GPU.
Object<GstObject> wrapped_primary_context(int device_id) {
  static std::mutex mutex;
  static std::map<int, GstCudaContext*> wrappers;
  const std::lock_guard lock(mutex);
  GstCudaContext*& wrapper = wrappers[device_id];
  if (wrapper == nullptr) {
    open_device(primary_context(device_id));  // A GPU that cannot run our kernels is not offered to others.
    wrapper = gst_cuda_context_new_wrapped(primary_context(device_id), device_id);
    if (wrapper == nullptr)
      fail(StatusCode::kNoGpu, "GStreamer cannot wrap the context of CUDA device ", device_id);
    GST_OBJECT_FLAG_SET(wrapper, GST_OBJECT_FLAG_MAY_BE_LEAKED);
  }
  return Object<GstObject>(GST_OBJECT_CAST(gst_object_ref(wrapper)));
}

}  // namespace

bool cuda_memory_holds(GstVideoFormat format) { return std::ranges::count(kCudaFormats, format) > 0; }

#if GST_CHECK_VERSION(1, 24, 0)

void DownstreamReaders::learn(GstPad* source, GstQuery* allocation_query) {
  GstBufferPool* proposed = nullptr;
  if (gst_query_get_n_allocation_pools(allocation_query) > 0) {
    gst_query_parse_nth_allocation_pool(allocation_query, 0, &proposed, nullptr, nullptr, nullptr);
  }
  const Object<GstBufferPool> pool(proposed);
  GstCudaStream* stream =
      pool ? gst_buffer_pool_config_get_cuda_stream(Structure(gst_buffer_pool_get_config(proposed)).get())
           : nullptr;
  std::optional<std::shared_ptr<CUstream_st>> found;
  if (stream != nullptr) {
    found.emplace(gst_cuda_stream_get_handle(stream),
                  [stream](CUstream_st*) { gst_cuda_stream_unref(stream); });
  } else {
    const Mini<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
    gst_structure_set(gst_query_writable_structure(query.get()), kOthersOnly, G_TYPE_BOOLEAN, TRUE, nullptr);
    if (gst_pad_peer_query(source, query.get())) found.emplace(nullptr);
  }
  const std::lock_guard lock(mutex_);
  stream_ = std::move(found);
}

void DownstreamReaders::learn_again(GstPad* source) {
  const Mini<GstCaps> caps(gst_pad_get_current_caps(source));
  if (!caps || !gst_caps_features_contains(gst_caps_get_features(caps.get(), 0), kCudaMemoryFeature)) return;
  const Mini<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  gst_pad_peer_query(source, query.get());
  learn(source, query.get());
}

#endif

SharedContext::SharedContext(GstElement* element, int device_id) {
  if (!gst_cuda_load_library())
    fail(StatusCode::kNoGpu,
         gpu_problem(std::max(device_id, 0)).value_or("GStreamer cannot load the CUDA driver"));
  gst_cuda_memory_init_once();
  const auto found = [&] { return (context_ = offered_context(element, device_id)) != nullptr; };
  for (const char* pad : {"src", "sink"}) {
    if (found()) return;
    ask_neighbour(element, pad);
  }
  if (found()) return;
  gst_element_post_message(element,
                           gst_message_new_need_context(GST_OBJECT_CAST(element), GST_CUDA_CONTEXT_TYPE));
  if (found()) return;

  context_ = wrapped_primary_context(std::max(device_id, 0));
  GstContext* offer = gst_context_new_cuda_context(as_context(context_));
  gst_element_set_context(element, offer);
  gst_element_post_message(element, gst_message_new_have_context(GST_OBJECT_CAST(element), offer));
}

CudaContext SharedContext::handle() const {
  return static_cast<CudaContext>(gst_cuda_context_get_handle(as_context(context_)));
}

int SharedContext::device_id() const { return device_id_of(as_context(context_)); }

bool SharedContext::answer_query(GstElement* element, GstQuery* query) const {
  return !gst_structure_has_field(gst_query_get_structure(query), kOthersOnly) &&
         gst_cuda_handle_context_query(element, query, as_context(context_));
}

bool SharedContext::can_read(GstBuffer* buffer) const {
  if (const GstCudaMemory* memory = cuda_memory_of(buffer))
    return gst_cuda_context_get_handle(memory->context) == handle();
  // Only a video meta lets each of several memories be mapped by itself.
  bool is_lent = gst_buffer_n_memory(buffer) > 0 && gst_buffer_get_video_meta(buffer) != nullptr;
  for (guint i = 0; is_lent && i < gst_buffer_n_memory(buffer); ++i) {
    is_lent = gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(gst_buffer_peek_memory(buffer, i)),
                                        array_context_key()) == handle();
  }
  return is_lent;
}

void wait_until_written([[maybe_unused]] GstBuffer* buffer) {
#if GST_CHECK_VERSION(1, 24, 0)
  if (GstCudaMemory* memory = cuda_memory_of(buffer)) gst_cuda_memory_sync(memory);
#endif
}

std::optional<int> cuda_device_of(GstBuffer* buffer) {
  const GstCudaMemory* memory = cuda_memory_of(buffer);
  return memory != nullptr ? std::optional(device_id_of(memory->context)) : std::nullopt;
}

Object<GstBufferPool> SharedContext::make_pool() const {
  return Object<GstBufferPool>(gst_cuda_buffer_pool_new(as_context(context_)));
}

}  // namespace j2kcuda::gst

#else

namespace j2kcuda::gst {

// Without CUDA no context can be made, so its methods are never reached.
bool cuda_memory_holds(GstVideoFormat) { return false; }
SharedContext::SharedContext(GstElement*, int device_id) { primary_context(device_id); }
CudaContext SharedContext::handle() const { return nullptr; }
int SharedContext::device_id() const { return 0; }
bool SharedContext::answer_query(GstElement*, GstQuery*) const { return false; }
bool SharedContext::can_read(GstBuffer*) const { return false; }
void wait_until_written(GstBuffer*) {}
std::optional<int> cuda_device_of(GstBuffer*) { return std::nullopt; }
Object<GstBufferPool> SharedContext::make_pool() const { return nullptr; }

}  // namespace j2kcuda::gst

#endif
