// j2ktsguard. A continuity counter has 4 bits, so tsdemux misses the loss of 16 packets, or a multiple. In
// 1.22 it then finds the frame too short and returns an error, which would end the stream. It goes on well if
// it is fed.
//
//   gst-launch-1.0 udpsrc port=5000 ! j2ktsguard ! tsdemux ! j2kcudadec ! videoconvert ! autovideosink
#include "common/element/element_type.h"
#include "elements.h"

namespace j2kcuda::gst {
namespace guard_element {

struct State {
  GstPad* source = nullptr;
};

using Type = ElementType<State>;

GstFlowReturn chain(GstPad*, GstObject* element, GstBuffer* buffer) {
  const GstFlowReturn flow = gst_pad_push(Type::state_of(element).source, buffer);
  J2K_LOG(element, "the demuxer answers ", gst_flow_get_name(flow));
  if (flow != GST_FLOW_ERROR) return flow;
  // An element that has really failed has posted its own error.
  GST_ELEMENT_WARNING(element, STREAM, DEMUX,
                      ("The demuxer has refused a frame; packets were probably lost."), (nullptr));
  return GST_FLOW_OK;
}

void init_class(GstElementClass* klass) {
  add_pad_template(klass, "sink", GST_PAD_SINK, "video/mpegts, systemstream=true");
  add_pad_template(klass, "src", GST_PAD_SRC, "video/mpegts, systemstream=true");
}

void init(GstElement* self) {
  GstPad* sink = add_pad(self, "sink");
  gst_pad_set_chain_function(sink, chain);
  GstPad* source = Type::state_of(self).source = add_pad(self, "src");
  for (GstPad* pad : {sink, source}) GST_PAD_SET_PROXY_CAPS(pad);
}

}  // namespace guard_element

bool add_ts_guard(GstPlugin* plugin) {
  using namespace guard_element;
  return Type::add_to(plugin, GST_TYPE_ELEMENT,
                      {"j2ktsguard", "GstJ2kTsGuard", "MPEG-TS guard for JPEG 2000", "Filter/Network",
                       "Keeps tsdemux going after a loss that cuts a JPEG 2000 frame"},
                      init_class, init);
}

}  // namespace j2kcuda::gst
