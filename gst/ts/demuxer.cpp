// j2ktsdemux: JPEG 2000 pictures and SMPTE 302M sound from a transport stream.
//
//   gst-launch-1.0 udpsrc port=5000 buffer-size=4000000 ! queue ! j2ktsdemux name=in
//     in.video ! queue ! j2kcudadec ! videoconvert ! autovideosink
//     in.audio_0 ! queue ! audioconvert ! autoaudiosink
#include "common/element/element_type.h"
#include "common/element/guarded_settings.h"
#include "elements.h"
#include "ts/demux_session.h"
#include "ts/stream_caps.h"

namespace j2kcuda::gst {
namespace ts_demuxer_element {

struct Settings {
  int programme_number = -1;
  uint32_t latency = 50;
};

struct State {
  GuardedSettings<Settings> settings;
  GstPad* sink = nullptr;
  // A seek or a query may still be using it when the element stops.
  std::atomic<std::shared_ptr<TsDemuxSession>> session;
};

using Type = ElementType<State>;

std::shared_ptr<TsDemuxSession> session_of(GstObject* element) {
  return element != nullptr ? Type::state_of(element).session.load() : nullptr;
}

gboolean source_event(GstPad* pad, GstObject* element, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, element, event);
  const Mini<GstEvent> seek(event);
  const std::shared_ptr<TsDemuxSession> session = session_of(element);
  return session && session->seek(event);
}

bool add_own_latency(GstObject* element, GstQuery* query) {
  State& state = Type::state_of(element);
  if (!gst_pad_peer_query(state.sink, query)) return false;
  gboolean is_live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &is_live, &least, &most);
  const GstClockTime own = is_live ? state.settings.get().latency * GST_MSECOND : 0;
  gst_query_set_latency(query, is_live, least + own, GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
  return true;
}

gboolean source_query(GstPad* pad, GstObject* element, GstQuery* query) {
  const std::shared_ptr<TsDemuxSession> session = session_of(element);
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_LATENCY: return session && add_own_latency(element, query);
    case GST_QUERY_DURATION:
    case GST_QUERY_POSITION:
    case GST_QUERY_SEEKING: return session && session->answer(query);
    default: return gst_pad_query_default(pad, element, query);
  }
}

GstPad* make_pad(GstElement* element, const char* template_name, const std::string& name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element, template_name), name.c_str());
  gst_pad_use_fixed_caps(pad);
  gst_pad_set_query_function(pad, source_query);
  gst_pad_set_event_function(pad, source_event);
  return pad;
}

// A sink behind a pad that never appears would hold up the whole pipeline. So a link that names a sound pad
// makes it at once. Links that name none wait for the stream's own pads.
GstPad* request_pad(GstElement* element, GstPadTemplate* pad_template, const gchar* name, const GstCaps*) {
  if (name == nullptr || !sound_pad_index(name) || pad_named(element, name) ||
      session_of(GST_OBJECT(element)))
    return nullptr;
  GstPad* pad = make_pad(element, GST_PAD_TEMPLATE_NAME_TEMPLATE(pad_template), name);
  gst_element_add_pad(element, pad);
  return pad;
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  State& state = Type::state_of(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    state.session = std::make_shared<TsDemuxSession>(
        element, state.sink, state.settings.get().programme_number, std::bind_front(make_pad, element));
  const GstStateChangeReturn result = Type::base()->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state.session.exchange(nullptr)->remove_pads();
  return result;
}

gboolean activate(GstPad* sink, GstObject*) {
  const Mini<GstQuery> query(gst_query_new_scheduling());
  const bool pulls =
      gst_pad_peer_query(sink, query.get()) &&
      gst_query_has_scheduling_mode_with_flags(query.get(), GST_PAD_MODE_PULL, GST_SCHEDULING_FLAG_SEEKABLE);
  return gst_pad_activate_mode(sink, pulls ? GST_PAD_MODE_PULL : GST_PAD_MODE_PUSH, TRUE);
}

gboolean activate_mode(GstPad* sink, GstObject* element, GstPadMode mode, gboolean is_active) {
  if (mode != GST_PAD_MODE_PULL) return TRUE;
  const std::shared_ptr<TsDemuxSession> session = session_of(element);
  if (!is_active && session) session->wait_for_seek();
  return is_active ? session && session->start_pulling() : gst_pad_stop_task(sink);
}

void init_class(GstElementClass* klass) {
  add_pad_template(klass, "sink", GST_PAD_SINK, kJpeg2000TsCaps);
  add_pad_template(klass, "video", GST_PAD_SRC, "image/x-jpc, parsed=true; image/x-jpc-striped, parsed=true",
                   GST_PAD_SOMETIMES);
  constexpr const char* kSoundCaps =
      "audio/x-raw, format={S16LE, S24LE}, layout=interleaved, rate=48000, channels={2, 4, 6, 8}";
  add_pad_template(klass, "audio_%u", GST_PAD_SRC, kSoundCaps, GST_PAD_SOMETIMES);
  add_pad_template(klass, "audio_%d", GST_PAD_SRC, kSoundCaps, GST_PAD_REQUEST);
  PropertyTable<Settings>& table = GuardedSettings<Settings>::connect<Type>(klass);
  table.add({"program-number", "Programme",
             "The programme to play (-1: the first that is found to have JPEG 2000)", Mutable::kInReady},
            J2K_FIELD(programme_number), -1, UINT16_MAX);
  table.add({"latency", "Latency", "Milliseconds allowed for a live stream's packets to be late",
             Mutable::kInReady},
            J2K_FIELD(latency), 0, 60'000);
  klass->request_new_pad = request_pad;
  klass->change_state = change_state;
}

void init(GstElement* self) {
  GstPad* sink = Type::state_of(self).sink = add_pad(self, "sink");
  gst_pad_set_activate_function(sink, activate);
  gst_pad_set_activatemode_function(sink, activate_mode);
  gst_pad_set_chain_function(sink, [](GstPad*, GstObject* element, GstBuffer* buffer) {
    return session_of(element)->chain(Mini<GstBuffer>(buffer));
  });
  gst_pad_set_event_function(sink, [](GstPad* pad, GstObject* element, GstEvent* event) -> gboolean {
    const std::shared_ptr<TsDemuxSession> session = session_of(element);
    return session ? session->handle_event(Mini<GstEvent>(event))
                   : gst_pad_event_default(pad, element, event);
  });
  // Only the typefinder's caps have all of the template's fields.
  GST_PAD_SET_ACCEPT_INTERSECT(sink);
}

}  // namespace ts_demuxer_element

bool add_ts_demuxer(GstPlugin* plugin) {
  using namespace ts_demuxer_element;
  return Type::add_to(plugin, GST_TYPE_ELEMENT,
                      {"j2ktsdemux", "GstJ2kTsDemux", "JPEG 2000 MPEG-TS demuxer", "Codec/Demuxer",
                       "Takes JPEG 2000 pictures and SMPTE 302M sound out of a transport stream", kTopRank},
                      init_class, init);
}

}  // namespace j2kcuda::gst
