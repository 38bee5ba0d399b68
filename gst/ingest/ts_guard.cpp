// j2ktsguard. A continuity counter has 4 bits, so tsdemux misses the loss of 16 packets, or a multiple. In
// 1.22 it then finds the frame too short and returns an error, which would end the stream. It goes on well if
// it is fed.
#include "element_core.h"
#include "ingest/ingest.h"

namespace j2kcuda::gst {
namespace guard_element {

struct GstJ2kTsGuard {
  GstElement parent;
  GstPad* source;
};

struct GstJ2kTsGuardClass {
  GstElementClass parent_class;
};

G_DEFINE_TYPE(GstJ2kTsGuard, j2ktsguard, GST_TYPE_ELEMENT)

GstFlowReturn chain(GstPad*, GstObject* element, GstBuffer* buffer) {
  const GstFlowReturn flow = gst_pad_push(reinterpret_cast<GstJ2kTsGuard*>(element)->source, buffer);
  if (flow != GST_FLOW_ERROR) return flow;
  // An element that has really failed has posted its own error.
  GST_ELEMENT_WARNING(element, STREAM, DEMUX,
                      ("The demuxer has refused a frame; packets were probably lost."), (nullptr));
  return GST_FLOW_OK;
}

void j2ktsguard_class_init(GstJ2kTsGuardClass* klass) {
  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element_class, "MPEG-TS guard for JPEG 2000", "Filter/Network",
                                        "Keeps tsdemux going after a loss that cuts a JPEG 2000 frame",
                                        "The j2kcuda authors");
  for (const GstPadDirection direction : {GST_PAD_SINK, GST_PAD_SRC}) {
    add_pad_template(element_class, direction == GST_PAD_SINK ? "sink" : "src", direction,
                     Mini<GstCaps>(gst_caps_from_string("video/mpegts, systemstream=true")));
  }
}

void j2ktsguard_init(GstJ2kTsGuard* self) {
  const auto add_pad = [element = GST_ELEMENT(self)](const char* name) {
    GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
    GST_PAD_SET_PROXY_CAPS(pad);
    gst_element_add_pad(element, pad);
    return pad;
  };
  gst_pad_set_chain_function(add_pad("sink"), chain);
  self->source = add_pad("src");
}

}  // namespace guard_element

GType ts_guard_type() { return guard_element::j2ktsguard_get_type(); }

}  // namespace j2kcuda::gst
