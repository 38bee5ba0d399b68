// DeepStream's buffer pool, which is looked for at run time, and the layout of its buffers.
#pragma once

#include <cstddef>
#include <optional>

#include "common/handles.h"

namespace j2kcuda::gst {

constexpr const char* kNvmmFeature = "memory:NVMM";
constexpr const char* kDeepStreamPoolLibrary = "libnvdsbufferpool.so";
// Where NVIDIA's packages put it. The loader's own folders come first.
constexpr const char* kDeepStreamFolder = "/opt/nvidia/deepstream/deepstream/lib";

// Only the leading members of NvBufSurface and NvBufSurfaceParams, which is why there are no arrays of them.
struct NvmmPicture {
  static constexpr uint32_t kPitchLayout = 0;

  uint32_t width;
  uint32_t height;
  uint32_t pitch;
  uint32_t colour_format;
  uint32_t layout;
  uint64_t descriptor;
  uint32_t bytes;
  uint8_t* data;
  uint32_t planes;
  uint32_t plane_widths[4];
  uint32_t plane_heights[4];
  uint32_t plane_pitches[4];
  uint32_t plane_offsets[4];
};

enum class NvmmKind : uint32_t { kDefault, kPinned, kDevice, kUnified, kArray, kHandle, kSystem, kCudaArray };

struct NvmmSurface {
  uint32_t gpu_id;
  uint32_t batch_size;
  uint32_t filled;
  bool is_contiguous;
  NvmmKind kind;
  NvmmPicture* first;
};

static_assert(sizeof(void*) != 8 ||
              (offsetof(NvmmSurface, kind) == 16 && offsetof(NvmmSurface, first) == 24 &&
               offsetof(NvmmPicture, data) == 40 && offsetof(NvmmPicture, planes) == 48));

bool has_deepstream();

// False for all formats without DeepStream.
bool nvmm_holds(GstVideoFormat format);

// NvBufSurfaceColorFormat, by which DeepStream knows the matrix and the range. Nothing if it has none for
// them.
std::optional<uint32_t> nvmm_colour_format(GstVideoFormat format, GstVideoColorMatrix matrix,
                                           bool is_full_range);

// Both need DeepStream. The second throws Error.
Object<GstBufferPool> new_deepstream_pool();
void configure_deepstream_pool(GstStructure* config, NvmmKind kind, int gpu_id);

inline bool has_feature(const GstCaps* caps, const char* feature, guint index = 0) {
  const GstCapsFeatures* features = gst_caps_get_features(caps, index);
  return !gst_caps_features_is_any(features) && gst_caps_features_contains(features, feature);
}

}  // namespace j2kcuda::gst
