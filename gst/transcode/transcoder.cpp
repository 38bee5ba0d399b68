// j2kcudatranscode: connects a plain element's pads and states to a transcode session. Both sides are
// compressed, so neither of GStreamer's video base classes fits.
//
//   gst-launch-1.0 filesrc location=in.jp2 ! j2kcudatranscode coder=ht ! filesink location=out.jph
#include "common/element/element_core.h"
#include "common/framing/container_labels.h"
#include "elements.h"
#include "transcode/session.h"

namespace j2kcuda::gst {
namespace transcoder_element {

using Core = ElementCore<TranscoderSettings, TranscodeSession>;
using Type = ElementType<Core>;
constexpr auto& core_of = Type::state_of;

GstFlowReturn chain(GstPad*, GstObject* element, GstBuffer* buffer) {
  return core_of(element).session->take_buffer(Mini<GstBuffer>(buffer), core_of(element).settings());
}

gboolean sink_event(GstPad* pad, GstObject* element, GstEvent* event) {
  Core& core = core_of(element);
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START || GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
    core.note_sink_event(event);
  return has_flag(event, GST_EVENT_TYPE_SERIALIZED) && core.session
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
  const std::shared_ptr<const Session> session = core_of(element).held_session();
  const auto [own_least, own_most] = session ? session->latency.declared() : Latency::Range();
  gst_query_set_latency(query, live, least + own_least,
                        GST_CLOCK_TIME_IS_VALID(most) ? most + own_most : most);
}

gboolean query(GstPad* pad, GstObject* element, GstQuery* query) {
  Core& core = core_of(element);
  if (core.answer_context_query(element, query)) return TRUE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION || is_in_bytes(query)) return FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN && core.session) core.session->pump().wait_for_room(1);
  if (!gst_pad_query_default(pad, element, query)) return FALSE;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY && GST_PAD_IS_SRC(pad)) add_own_latency(element, query);
  return TRUE;
}

void init_class(GstElementClass* klass) {
  Core::connect<Type>(klass);
  add_pad_template(klass, "sink", GST_PAD_SINK, transcoder_caps(GST_PAD_SINK));
  add_pad_template(klass, "src", GST_PAD_SRC, transcoder_caps(GST_PAD_SRC));
}

void init(GstElement* self) {
  GstPad* sink = add_pad(self, "sink");
  gst_pad_set_chain_function(sink, chain);
  gst_pad_set_event_function(sink, sink_event);
  gst_pad_set_query_function(sink, query);
  GST_PAD_SET_ACCEPT_TEMPLATE(sink);
  correct_labels_on(sink);
  GstPad* source = add_pad(self, "src");
  gst_pad_set_event_function(source, source_event);
  gst_pad_set_query_function(source, query);
}

}  // namespace transcoder_element

bool add_transcoder(GstPlugin* plugin, bool has_gpu) {
  using namespace transcoder_element;
  return Type::add_to(
      plugin, GST_TYPE_ELEMENT,
      {"j2kcudatranscode", "GstJ2kCudaTranscode", "JPEG 2000 CUDA transcoder", "Codec/Converter/Video/Image",
       "Classic JPEG 2000 to HTJ2K and back without loss, JPEG to either, and either to JPEG, on an NVIDIA "
       "GPU",
       GST_RANK_NONE, has_gpu},
      init_class, init);
}

}  // namespace j2kcuda::gst
