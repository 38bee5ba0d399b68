// j2ktsmux: JPEG 2000 pictures and SMPTE 302M sound into a transport stream.
//
//   gst-launch-1.0 videotestsrc is-live=true ! video/x-raw,format=I422_10LE ! j2kcudaenc profile=broadcast
//     bitrate=10000 ! j2ktsmux name=out ! udpsink host=127.0.0.1 port=5000 sync=false
//     audiotestsrc is-live=true ! out.audio_0
#include "common/element/element_type.h"
#include "common/element/guarded_settings.h"
#include "elements.h"
#include "ts/mux_session.h"

namespace j2kcuda::gst {
namespace ts_muxer_element {

struct State {
  GuardedSettings<TsMuxSettings> settings;
  GstPad* source = nullptr;
  std::atomic<std::shared_ptr<TsMuxSession>> session;
};

using Type = ElementType<State>;

// Nothing for the name of no sound pad.
std::optional<uint16_t> pid_of(const char* name) {
  const std::optional<int> index = sound_pad_index(name);
  return index ? std::optional<uint16_t>(kFirstSoundPid + *index) : std::nullopt;
}

GstPad* request_pad(GstElement* element, GstPadTemplate* pad_template, const gchar* wanted, const GstCaps*) {
  const bool is_video = g_str_equal(GST_PAD_TEMPLATE_NAME_TEMPLATE(pad_template), "video");
  int unused = 0;
  while (pad_named(element, sound_pad_name(unused))) ++unused;
  const bool is_named = wanted != nullptr && !g_str_equal(wanted, "audio_%u");
  const std::string name = is_video ? "video" : is_named ? wanted : sound_pad_name(unused);
  const std::optional<uint16_t> pid = pid_of(name.c_str());
  if (pad_named(element, name) || (!is_video && !pid)) return nullptr;
  GstPad* pad = gst_pad_new_from_template(pad_template, name.c_str());
  gst_pad_set_chain_function(pad, [](GstPad* sink, GstObject* self, GstBuffer* buffer) {
    return Type::state_of(self).session.load()->chain(sink, Mini<GstBuffer>(buffer));
  });
  gst_pad_set_event_function(pad, [](GstPad* sink, GstObject* self, GstEvent* event) -> gboolean {
    Mini<GstEvent> owner(event);
    const std::shared_ptr<TsMuxSession> session = Type::state_of(self).session;
    return session && session->handle_event(sink, std::move(owner));
  });
  if (const std::shared_ptr<TsMuxSession> session = Type::state_of(element).session; session && pid)
    session->add_sound_pad(pad, *pid);
  gst_element_add_pad(element, pad);
  return pad;
}

void release_pad(GstElement* element, GstPad* pad) {
  if (const std::shared_ptr<TsMuxSession> session = Type::state_of(element).session) session->remove_pad(pad);
  gst_element_remove_pad(element, pad);
}

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  State& state = Type::state_of(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    state.session = std::make_shared<TsMuxSession>(element, state.source, state.settings.get());
    gst_element_foreach_sink_pad(
        element,
        [](GstElement* self, GstPad* pad, gpointer) -> gboolean {
          if (const auto pid = pid_of(GST_PAD_NAME(pad)))
            Type::state_of(self).session.load()->add_sound_pad(pad, *pid);
          return TRUE;
        },
        nullptr);
  }
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state.session.load()->stop();
  const GstStateChangeReturn result = Type::base()->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state.session.store(nullptr);
  return result;
}

void init_class(GstElementClass* klass) {
  add_pad_template(klass, "video", GST_PAD_SINK, "image/x-jpc; image/x-jpc-striped", GST_PAD_REQUEST);
  add_pad_template(
      klass, "audio_%u", GST_PAD_SINK,
      "audio/x-raw, format={S24LE, S20LE, S16LE}, layout=interleaved, rate=48000, channels={2, 4, 6, 8}",
      GST_PAD_REQUEST);
  add_pad_template(klass, "src", GST_PAD_SRC, kTsCaps);
  PropertyTable<TsMuxSettings>& table = GuardedSettings<TsMuxSettings>::connect<Type>(klass);
  table.add({"bitrate", "Bit rate", "The stream's constant rate in kbit/s, made up by null packets (0: none)",
             Mutable::kInReady},
            J2K_FIELD(bitrate), 0, 4'000'000);
  table.add({"program-number", "Programme", "The programme's number", Mutable::kInReady},
            J2K_FIELD(programme_number), 1, UINT16_MAX);
  klass->request_new_pad = request_pad;
  klass->release_pad = release_pad;
  klass->change_state = change_state;
}

void init(GstElement* self) { gst_pad_use_fixed_caps(Type::state_of(self).source = add_pad(self, "src")); }

}  // namespace ts_muxer_element

bool add_ts_muxer(GstPlugin* plugin) {
  using namespace ts_muxer_element;
  return Type::add_to(plugin, GST_TYPE_ELEMENT,
                      {"j2ktsmux", "GstJ2kTsMux", "JPEG 2000 MPEG-TS muxer", "Codec/Muxer",
                       "Puts JPEG 2000 pictures and SMPTE 302M sound into a transport stream"},
                      init_class, init);
}

}  // namespace j2kcuda::gst
