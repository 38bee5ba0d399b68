// Each element logs in a debug category of its own: decisions at level 5, and frames at level 6.
#pragma once

#include "common/handles.h"
#include "runtime/error.h"

// The arguments after the element are printed in turn. They are not evaluated while that level is off.
#define J2K_DEBUG(element, ...) \
  GST_CAT_DEBUG_OBJECT(category_of(element), element, "%s", concat(__VA_ARGS__).c_str())
#define J2K_LOG(element, ...) \
  GST_CAT_LOG_OBJECT(category_of(element), element, "%s", concat(__VA_ARGS__).c_str())

namespace j2kcuda::gst {

inline GQuark category_key() { return g_quark_from_static_string("j2kcuda-debug-category"); }

inline GstDebugCategory* category_of(void* element) {
  return static_cast<GstDebugCategory*>(g_type_get_qdata(G_OBJECT_TYPE(element), category_key()));
}

inline std::string time_text(GstClockTime time) {
  return GST_CLOCK_TIME_IS_VALID(time)
             ? take_string(g_strdup_printf("%" GST_TIME_FORMAT, GST_TIME_ARGS(time)))
             : "no time";
}

// Logs the events by which a seek shows.
inline void log_seeking(void* element, GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_SEEK || type == GST_EVENT_FLUSH_START || type == GST_EVENT_SEGMENT)
    GST_CAT_DEBUG_OBJECT(category_of(element), element, "%" GST_PTR_FORMAT, event);
}

}  // namespace j2kcuda::gst
