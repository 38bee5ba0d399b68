// The sink behind each pad of j2kpackagesink. It has no factory.
#pragma once

#include <functional>

#include "common/handles.h"

namespace j2kcuda::gst {

// They are called by the streaming thread, and return whether all is well.
struct TrackSinkCalls {
  std::function<bool(GstCaps*)> set_caps;
  std::function<bool(GstBuffer*, const GstSegment&)> render;
  std::function<bool()> flush;
  std::function<bool()> end;
};

// It does not wait for the clock. The reference is
// floating.
GstElement* make_track_sink(const char* caps, bool prerolls, TrackSinkCalls calls);

}  // namespace j2kcuda::gst
