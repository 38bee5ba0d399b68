// Owning pointers to GStreamer's objects.
#pragma once

#include <gst/gst.h>
#include <gst/video/video.h>

#include <memory>
#include <string>

GST_DEBUG_CATEGORY_EXTERN(j2kcuda_debug);
#define GST_CAT_DEFAULT j2kcuda_debug

namespace j2kcuda::gst {

template <auto kRelease>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    kRelease(object);
  }
};

struct MiniObjectReleaser {
  void operator()(void* object) const { gst_mini_object_unref(GST_MINI_OBJECT_CAST(object)); }
};

template <class T>
using Mini = std::unique_ptr<T, MiniObjectReleaser>;  // Buffers, caps, queries and the like.
template <class T>
using Object = std::unique_ptr<T, Releaser<gst_object_unref>>;
template <class T>
using GlibObject = std::unique_ptr<T, Releaser<g_object_unref>>;
using Structure = std::unique_ptr<GstStructure, Releaser<gst_structure_free>>;
using CodecFrame = std::unique_ptr<GstVideoCodecFrame, Releaser<gst_video_codec_frame_unref>>;

// The memory keeps `owner` until it is freed.
inline GstMemory* wrap_memory(void* data, size_t size, std::shared_ptr<void> owner) {
  return gst_memory_new_wrapped(GstMemoryFlags{}, data, size, 0, size, new std::shared_ptr(std::move(owner)),
                                [](gpointer held) { delete static_cast<std::shared_ptr<void>*>(held); });
}

inline std::string take_string(gchar* text) {
  const std::unique_ptr<gchar, Releaser<g_free>> owner(text);
  return text != nullptr ? text : "";
}

inline std::string caps_text(const GstCaps* caps) { return take_string(gst_caps_to_string(caps)); }

// GStreamer's own macros for this mix two enumerations, which C++20 deprecates.
inline bool has_flag(const GstEvent* event, GstEventTypeFlags flag) {
  return (gst_event_type_get_flags(GST_EVENT_TYPE(event)) & flag) != 0;
}

// The event keeps them.
inline GstCaps* caps_of(GstEvent* event) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  return caps;
}

// Empty if the field is absent or no string.
inline std::string string_field(const GstStructure* structure, const char* name) {
  const char* text = structure != nullptr ? gst_structure_get_string(structure, name) : nullptr;
  return text != nullptr ? text : "";
}

}  // namespace j2kcuda::gst
