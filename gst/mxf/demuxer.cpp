// j2kmxfdemux: connects GstElement's calls to an MXF session.
//
//   gst-launch-1.0 filesrc location=track.mxf ! j2kmxfdemux ! j2kcudadec ! videoconvert ! autovideosink
#include "common/element/element_type.h"
#include "common/element/properties.h"
#include "elements.h"
#include "mxf/session.h"

namespace j2kcuda::gst {
namespace demuxer_element {

enum Property : guint { kEyeProperty = 1, kAsStoredProperty };

struct State {
  std::atomic<Eye> eye = Eye::kBoth;
  std::atomic<bool> as_stored = false;

  // A seek or a query may still be using it when the element stops.
  std::shared_ptr<MxfSession> session() {
    const std::lock_guard lock(mutex_);
    return session_;
  }
  void replace_session(std::shared_ptr<MxfSession> session) {
    std::unique_lock lock(mutex_);
    session_.swap(session);
    lock.unlock();
    if (session) session->remove_pads();
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<MxfSession> session_;
};

using Type = ElementType<State>;
constexpr auto& state_of = Type::state_of;

gboolean source_event(GstPad* pad, GstObject* demuxer, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, demuxer, event);
  const Mini<GstEvent> owner(event);
  log_seeking(demuxer, event);
  const std::shared_ptr<MxfSession> session = state_of(demuxer).session();
  if (session && session->seek(event)) return TRUE;
  J2K_DEBUG(demuxer,
            "the seek is refused: it must play forwards, in time or frames, in a seekable source, which for "
            "a segment seek must be a pulled one");
  return FALSE;
}

// Upstream's answers to these would be of the file's bytes.
gboolean source_query(GstPad* pad, GstObject* demuxer, GstQuery* query) {
  const GstQueryType type = GST_QUERY_TYPE(query);
  if (type != GST_QUERY_DURATION && type != GST_QUERY_POSITION && type != GST_QUERY_SEEKING)
    return gst_pad_query_default(pad, demuxer, query);
  const std::shared_ptr<MxfSession> session = state_of(demuxer).session();
  return session && session->answer(query);
}

GstPad* make_source_pad(GstElement* demuxer, const char* template_name, const std::string& name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(demuxer, template_name), name.c_str());
  gst_pad_set_event_function(pad, source_event);
  gst_pad_set_query_function(pad, source_query);
  gst_pad_use_fixed_caps(pad);
  return pad;
}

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
      sink, file_size, std::bind_front(make_source_pad, GST_ELEMENT(demuxer)), state.eye, state.as_stored);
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

void install_properties(GObjectClass* klass) {
  static constexpr GEnumValue kEyes[] = {
      {static_cast<int>(Eye::kBoth), "Both, in turn, under multiview caps", "both"},
      {static_cast<int>(Eye::kLeft), "The left eye alone", "left"},
      {static_cast<int>(Eye::kRight), "The right eye alone", "right"},
      {},
  };
  klass->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
    if (id == kEyeProperty) state_of(self).eye = static_cast<Eye>(g_value_get_enum(value));
    if (id == kAsStoredProperty) state_of(self).as_stored = g_value_get_boolean(value);
  };
  klass->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
    if (id == kEyeProperty) g_value_set_enum(value, static_cast<int>(state_of(self).eye.load()));
    if (id == kAsStoredProperty) g_value_set_boolean(value, state_of(self).as_stored);
  };
  const PropertyName eye{"eye", "Eye", "What to give of a stereoscopic track", Mutable::kInReady};
  g_object_class_install_property(
      klass, kEyeProperty,
      g_param_spec_enum(eye.name, eye.nick, eye.blurb, enum_type("GstJ2kMxfEye", kEyes),
                        static_cast<int>(Eye::kBoth), eye.flags()));
  const PropertyName stored{
      "as-stored", "As stored",
      "Ignore the origin and the display rectangle, and so give every stored frame and pixel",
      Mutable::kInReady};
  g_object_class_install_property(
      klass, kAsStoredProperty,
      g_param_spec_boolean(stored.name, stored.nick, stored.blurb, FALSE, stored.flags()));
}

void init_class(GstElementClass* klass) {
  install_properties(G_OBJECT_CLASS(klass));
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
