// j2kmxfdemux: connects GstElement's calls to an MXF session.
//
//   gst-launch-1.0 filesrc location=track.mxf ! j2kmxfdemux ! j2kcudadec ! videoconvert ! autovideosink
#include "common/tracks/track_element.h"
#include "elements.h"
#include "mxf/session.h"

namespace j2kcuda::gst {
namespace demuxer_element {

using State = TrackElement<MxfSettings, MxfSession>;
using Type = State::Type;
constexpr auto& state_of = Type::state_of;

gboolean activate(GstPad* sink, GstObject*) {
  const Mini<GstQuery> query(gst_query_new_scheduling());
  const bool can_pull =
      gst_pad_peer_query(sink, query.get()) &&
      gst_query_has_scheduling_mode_with_flags(query.get(), GST_PAD_MODE_PULL, GST_SCHEDULING_FLAG_SEEKABLE);
  if (can_pull && gst_pad_activate_mode(sink, GST_PAD_MODE_PULL, TRUE)) return TRUE;
  return gst_pad_activate_mode(sink, GST_PAD_MODE_PUSH, TRUE);
}

// Pulling needs the file's size, which upstream knows once it is active itself.
gboolean activate_mode(GstPad* sink, GstObject* demuxer, GstPadMode mode, gboolean active) {
  if (!active) return mode != GST_PAD_MODE_PULL || gst_pad_stop_task(sink);
  std::optional<uint64_t> file_size;
  if (mode == GST_PAD_MODE_PULL) {
    gint64 bytes = -1;
    if (!gst_pad_peer_query_duration(sink, GST_FORMAT_BYTES, &bytes) || bytes < 0) return FALSE;
    file_size = bytes;
  }
  State& state = state_of(demuxer);
  const auto session = std::make_shared<MxfSession>(
      sink, file_size, std::bind_front(State::make_source_pad, GST_ELEMENT(demuxer)), state.settings());
  state.replace_session(session);
  return !file_size || session->start_pulling();
}

gboolean sink_event(GstPad* pad, GstObject* demuxer, GstEvent* event) {
  const std::shared_ptr<MxfSession> session = state_of(demuxer).session();
  return session && GST_PAD_MODE(pad) == GST_PAD_MODE_PUSH ? session->handle_sink_event(Mini<GstEvent>(event))
                                                           : gst_pad_event_default(pad, demuxer, event);
}

// The template names only our own media type, or decodebin would bring us every MXF file. Linked by hand,
// the general one will do too.
gboolean sink_query(GstPad* pad, GstObject* demuxer, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return gst_pad_query_default(pad, demuxer, query);
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  Mini<GstCaps> caps(gst_caps_from_string(concat(kMxfMediaType, "; application/mxf").c_str()));
  if (filter != nullptr) caps.reset(gst_caps_intersect(filter, caps.get()));
  gst_query_set_caps_result(query, caps.get());
  return TRUE;
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  const GstStateChangeReturn result = Type::base()->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state_of(element).replace_session(nullptr);
  return result;
}

void init_class(GstElementClass* klass) {
  State::connect(klass).add(
      {"as-stored", "As stored",
       "Ignore the origin and the display rectangle, and so give every stored frame and pixel",
       Mutable::kInReady},
      J2K_FIELD(as_stored));
  add_pad_template(klass, "sink", GST_PAD_SINK, kMxfMediaType);
  add_pad_template(klass, "video_%u", GST_PAD_SRC, "image/x-jpc", GST_PAD_SOMETIMES);
  add_pad_template(klass, "audio_%u", GST_PAD_SRC, "audio/x-raw", GST_PAD_SOMETIMES);
  klass->change_state = change_state;
}

void init(GstElement* self) {
  GstPad* sink = add_pad(self, "sink");
  gst_pad_set_activate_function(sink, activate);
  gst_pad_set_activatemode_function(sink, activate_mode);
  gst_pad_set_event_function(sink, sink_event);
  gst_pad_set_query_function(sink, sink_query);
  gst_pad_set_chain_function(sink, [](GstPad*, GstObject* demuxer, GstBuffer* buffer) {
    return state_of(demuxer).session()->chain(Mini<GstBuffer>(buffer));
  });
}

}  // namespace demuxer_element

bool add_mxf_demuxer(GstPlugin* plugin) {
  using namespace demuxer_element;
  return Type::add_to(plugin, GST_TYPE_ELEMENT,
                      {"j2kmxfdemux", "GstJ2kMxfDemux", "JPEG 2000 MXF demuxer", "Codec/Demuxer",
                       "Reads DCP, IMF and OP1a files with JPEG 2000 pictures and PCM sound", kTopRank},
                      init_class, init);
}

}  // namespace j2kcuda::gst
