/* A stand-in for libnvdsbufferpool.so whose surfaces are in host memory. It shares no declaration with the
 * plugin, and writes each member at its offset in NVIDIA's nvbufsurface.h.
 *
 * SURFACE_BYTES is the size of an NvBufSurface. It prints a line for each surface that it makes. */
#include <gst/video/video.h>

#define WORD(base, offset) G_STRUCT_MEMBER(guint32, base, offset)
#define POINTER(base, offset) G_STRUCT_MEMBER(gpointer, base, offset)

typedef struct {
  GstBufferPool parent;
  GstVideoInfo info;
  guint memory_type;
} MockPool;
typedef GstBufferPoolClass MockPoolClass;

G_DEFINE_TYPE(MockPool, mock_pool, GST_TYPE_BUFFER_POOL)

static gboolean set_config(GstBufferPool* pool, GstStructure* config) {
  MockPool* self = (MockPool*)pool;
  GstCaps* caps = NULL;
  return gst_buffer_pool_config_get_params(config, &caps, NULL, NULL, NULL) &&
         gst_video_info_from_caps(&self->info, caps) &&
         gst_structure_get_uint(config, "memtype", &self->memory_type) &&
         GST_BUFFER_POOL_CLASS(mock_pool_parent_class)->set_config(pool, config);
}

static void free_surface(gpointer surface) {
  g_free(POINTER(POINTER(surface, 24), 40));
  g_free(POINTER(surface, 24));
  g_free(surface);
}

static GstFlowReturn alloc_buffer(GstBufferPool* pool, GstBuffer** buffer,
                                  GstBufferPoolAcquireParams* params) {
  const GstVideoInfo* info = &((MockPool*)pool)->info;
  gpointer surface = g_malloc0(SURFACE_BYTES);
  gpointer picture = POINTER(surface, 24) = g_malloc0(416);
  WORD(surface, 4) = 1;
  WORD(surface, 16) = ((MockPool*)pool)->memory_type;
  WORD(picture, 0) = info->width;
  WORD(picture, 4) = info->height;
  WORD(picture, 48) = GST_VIDEO_INFO_N_PLANES(info);
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES(info); ++p) {
    WORD(picture, 84 + 4 * p) = GST_ROUND_UP_N(info->stride[p], 256);
    WORD(picture, 100 + 4 * p) = WORD(picture, 32);
    WORD(picture, 32) += WORD(picture, 84 + 4 * p) * GST_ROUND_UP_16(GST_VIDEO_INFO_COMP_HEIGHT(info, p));
  }
  POINTER(picture, 40) = g_malloc0(WORD(picture, 32));
  *buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_NO_SHARE, surface, SURFACE_BYTES, 0, SURFACE_BYTES,
                                        surface, free_surface);
  GST_BUFFER_FLAG_UNSET(*buffer, GST_BUFFER_FLAG_TAG_MEMORY);
  g_printerr("new surface\n");
  return GST_FLOW_OK;
}

static void mock_pool_class_init(MockPoolClass* klass) {
  klass->set_config = set_config;
  klass->alloc_buffer = alloc_buffer;
}

static void mock_pool_init(MockPool* self) {}

GstBufferPool* gst_nvds_buffer_pool_new(void) { return g_object_new(mock_pool_get_type(), NULL); }
