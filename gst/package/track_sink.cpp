#include "package/track_sink.h"

#include <gst/base/gstbasesink.h>

#include "common/element/element_type.h"

namespace j2kcuda::gst {
namespace {

struct TrackSinkState {
  Mini<GstCaps> caps;
  TrackSinkCalls calls;
};

struct TrackSink {
  GstBaseSink parent;
  TrackSinkState* state;
};

TrackSinkState& track_sink_state(void* sink) { return *static_cast<TrackSink*>(sink)->state; }

void init_track_sink_class(gpointer klass, gpointer) {
  static auto* const base = GST_BASE_SINK_CLASS(g_type_class_peek_parent(klass));
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Track sink", "Sink",
                                        "Writes one track of a package", "The j2kcuda authors");
  add_pad_template(klass, "sink", GST_PAD_SINK, "ANY");
  G_OBJECT_CLASS(klass)->finalize = [](GObject* self) {
    delete &track_sink_state(self);
    G_OBJECT_CLASS(base)->finalize(self);
  };
  GstBaseSinkClass* sink = GST_BASE_SINK_CLASS(klass);
  sink->get_caps = [](GstBaseSink* self, GstCaps* filter) {
    GstCaps* caps = track_sink_state(self).caps.get();
    return filter != nullptr ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
                             : gst_caps_ref(caps);
  };
  sink->set_caps = [](GstBaseSink* self, GstCaps* caps) -> gboolean {
    return track_sink_state(self).calls.set_caps(caps);
  };
  sink->render = [](GstBaseSink* self, GstBuffer* buffer) {
    return track_sink_state(self).calls.render(buffer, self->segment) ? GST_FLOW_OK : GST_FLOW_ERROR;
  };
  sink->event = [](GstBaseSink* self, GstEvent* event) -> gboolean {
    Mini<GstEvent> owner(event);
    const TrackSinkCalls& calls = track_sink_state(self).calls;
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) calls.flush();
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && !calls.end()) return FALSE;
    return base->event(self, owner.release());
  };
}

}  // namespace

GstElement* make_track_sink(const char* caps, bool prerolls, TrackSinkCalls calls) {
  static const GType type =
      g_type_register_static_simple(GST_TYPE_BASE_SINK, "GstJ2kTrackSink", sizeof(GstBaseSinkClass),
                                    init_track_sink_class, sizeof(TrackSink), nullptr, GTypeFlags{});
  void* sink =
      g_object_new(type, "sync", FALSE, "async", gboolean{prerolls}, "enable-last-sample", FALSE, nullptr);
  static_cast<TrackSink*>(sink)->state =
      new TrackSinkState{Mini<GstCaps>(gst_caps_from_string(caps)), std::move(calls)};
  return GST_ELEMENT(sink);
}

}  // namespace j2kcuda::gst
