// Custom metas that hold only while a buffer's picture stays as it is.
#pragma once

#include "common/handles.h"

namespace j2kcuda::gst {

// Call it once for each name, which it returns. The tags make any element that changes the picture drop the
// meta.
inline const char* register_picture_meta(const char* name) {
  static const char* tags[] = {GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                               GST_META_TAG_VIDEO_ORIENTATION_STR, GST_META_TAG_VIDEO_COLORSPACE_STR,
                               nullptr};
  return g_type_name(gst_meta_register_custom(name, tags, nullptr, nullptr, nullptr)->type);
}

}  // namespace j2kcuda::gst
