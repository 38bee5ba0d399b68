// GStreamer's library for the sections of a transport stream.
#pragma once

#ifndef GST_USE_UNSTABLE_API
#define GST_USE_UNSTABLE_API
#endif
#include <gst/mpegts/mpegts.h>

#include <span>

#include "common/handles.h"

namespace j2kcuda::gst {

template <class T>
std::span<T*> items_of(const GPtrArray* array) {
  return {reinterpret_cast<T**>(array->pdata), array->len};
}

}  // namespace j2kcuda::gst
