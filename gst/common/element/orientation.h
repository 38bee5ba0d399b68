// Exif's orientation as GStreamer's tag.
#pragma once

#include <array>

#include "common/handles.h"

namespace j2kcuda::gst {

inline Mini<GstTagList> orientation_tags(int orientation) {
  constexpr std::array kNames{"rotate-0",        "flip-rotate-0", "rotate-180",     "flip-rotate-180",
                              "flip-rotate-270", "rotate-90",     "flip-rotate-90", "rotate-270"};
  return Mini<GstTagList>(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, kNames.at(orientation - 1), nullptr));
}

}  // namespace j2kcuda::gst
