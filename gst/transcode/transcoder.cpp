// j2kcudatranscode: connects a plain element's pads and states to a transcode session. Both sides are
// compressed, so neither of GStreamer's video base classes fits.
#include "element_core.h"
#include "elements.h"
#include "transcode/session.h"

namespace j2kcuda::gst {
namespace transcoder_element {

struct Core : ElementCore<TranscoderSettings, TranscodeSession> {
  DeclaredLatency latency;
};

struct GstJ2kCudaTranscode {
  GstElement parent;
  Core* core;
};

struct GstJ2kCudaTranscodeClass {
  GstElementClass parent_class;
};

G_DEFINE_TYPE(GstJ2kCudaTranscode, j2kcudatranscode, GST_TYPE_ELEMENT)

Core& core_of(void* element) { return *static_cast<GstJ2kCudaTranscode*>(element)->core; }

GstFlowReturn chain(GstPad*, GstObject* element, GstBuffer* buffer) {
  return core_of(element).session->take_buffer(Mini<GstBuffer>(buffer), core_of(element).settings());
}

gboolean sink_event(GstPad* pad, GstObject* element, GstEvent* event) {
  Core& core = core_of(element);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START || GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    core.note_sink_event(event);
  return event_is(event, GST_EVENT_TYPE_SERIALIZED) && core.session
             ? core.session->take_serialized_event(Mini<GstEvent>(event))
             : gst_pad_event_default(pad, element, event);
}

gboolean source_event(GstPad* pad, GstObject* element, GstEvent* event) {
  core_of(element).note_source_event(event);
  return gst_pad_event_default(pad, element, event);
}

// Positions in bytes differ on the two sides.
bool is_in_bytes(GstQuery* query) {
  GstFormat format = GST_FORMAT_TIME;
  if (GST_QUERY_TYPE(query) == GST_QUERY_POSITION) gst_query_parse_position(query, &format, nullptr);
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) gst_query_parse_duration(query, &format, nullptr);
  if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING)
    gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
  return format == GST_FORMAT_BYTES;
}

void add_own_latency(GstObject* element, GstQuery* query) {
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  const DeclaredLatency& own = core_of(element).latency;
  gst_query_set_latency(query, live, least + own.least,
                        GST_CLOCK_TIME_IS_VALID(most) ? most + own.most : most);
}

gboolean query(GstPad* pad, GstObject* element, GstQuery* query) {
  Core& core = core_of(element);
  if (core.answer_context_query(GST_ELEMENT(element), query)) return TRUE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION || is_in_bytes(query)) return FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN && core.session) core.session->pump().wait_for_room(1);
  if (!gst_pad_query_default(pad, element, query)) return FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && GST_PAD_IS_SRC(pad)) add_own_latency(element, query);
  return TRUE;
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange change) {
  Core& core = core_of(element);
  if (change == GST_STATE_CHANGE_NULL_TO_READY && !core.open(element)) return GST_STATE_CHANGE_FAILURE;
  if (change == GST_STATE_CHANGE_READY_TO_PAUSED) {
    TranscodeSession::Owner owner{element, core.latency};
    core.start(&owner);
  }
  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS(j2kcudatranscode_parent_class)->change_state(element, change);
  if (change == GST_STATE_CHANGE_PAUSED_TO_READY) core.stop();
  if (change == GST_STATE_CHANGE_READY_TO_NULL) core.close();
  return result;
}

void j2kcudatranscode_class_init(GstJ2kCudaTranscodeClass* klass) {
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = [](GObject* self) {
    delete &core_of(self);
    G_OBJECT_CLASS(j2kcudatranscode_parent_class)->finalize(self);
  };
  Core::install_properties<core_of>(object_class);

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element_class, "JPEG 2000 CUDA transcoder",
                                        "Codec/Converter/Video/Image",
                                        "Classic JPEG 2000 to HTJ2K and back without loss, JPEG to either, "
                                        "and either to JPEG, on an NVIDIA GPU",
                                        "The j2kcuda authors");
  add_pad_template(element_class, "sink", GST_PAD_SINK, transcoder_caps(GST_PAD_SINK));
  add_pad_template(element_class, "src", GST_PAD_SRC, transcoder_caps(GST_PAD_SRC));
  element_class->change_state = change_state;
}

void j2kcudatranscode_init(GstJ2kCudaTranscode* self) {
  self->core = new Core;
  const auto make_pad = [self](const char* name, GstPadEventFunction on_event) {
    GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(&self->parent, name), name);
    gst_pad_set_event_function(pad, on_event);
    gst_pad_set_query_function(pad, query);
    return pad;
  };
  GstPad* sink = make_pad("sink", sink_event);
  gst_pad_set_chain_function(sink, chain);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink);
  gst_element_add_pad(&self->parent, sink);
  gst_element_add_pad(&self->parent, make_pad("src", source_event));
}

}  // namespace transcoder_element

GType transcoder_type() { return transcoder_element::j2kcudatranscode_get_type(); }

}  // namespace j2kcuda::gst
