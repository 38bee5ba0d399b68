// j2kmxfdemux: connects GstElement's calls to an MXF session.
#include "element_core.h"
#include "ingest/ingest.h"
#include "ingest/mxf_session.h"

namespace j2kcuda::gst {
namespace demuxer_element {

constexpr guint kEyeProperty = 1;

struct State {
  std::atomic<Eye> eye = Eye::kBoth;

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

struct GstJ2kMxfDemux {
  GstElement parent;
  State* state;
};

struct GstJ2kMxfDemuxClass {
  GstElementClass parent_class;
};

G_DEFINE_TYPE(GstJ2kMxfDemux, j2kmxfdemux, GST_TYPE_ELEMENT)

State& state_of(void* demuxer) { return *static_cast<GstJ2kMxfDemux*>(demuxer)->state; }

gboolean source_event(GstPad* pad, GstObject* demuxer, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, demuxer, event);
  const Mini<GstEvent> owner(event);
  const std::shared_ptr<MxfSession> session = state_of(demuxer).session();
  return session && session->seek(event);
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
      sink, file_size, std::bind_front(make_source_pad, GST_ELEMENT(demuxer)), state.eye);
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
  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS(j2kmxfdemux_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state_of(element).replace_session(nullptr);
  return result;
}

void install_eye_property(GObjectClass* klass) {
  static constexpr GEnumValue kEyes[] = {
      {static_cast<int>(Eye::kBoth), "Both, in turn, under multiview caps", "both"},
      {static_cast<int>(Eye::kLeft), "The left eye alone", "left"},
      {static_cast<int>(Eye::kRight), "The right eye alone", "right"},
      {},
  };
  klass->set_property = [](GObject* self, guint, const GValue* value, GParamSpec*) {
    state_of(self).eye = static_cast<Eye>(g_value_get_enum(value));
  };
  klass->get_property = [](GObject* self, guint, GValue* value, GParamSpec*) {
    g_value_set_enum(value, static_cast<int>(state_of(self).eye.load()));
  };
  const PropertyName eye{"eye", "Eye", "What to give of a stereoscopic track", Mutable::kInReady};
  g_object_class_install_property(
      klass, kEyeProperty,
      g_param_spec_enum(eye.name, eye.nick, eye.blurb, g_enum_register_static("GstJ2kMxfEye", kEyes),
                        static_cast<int>(Eye::kBoth), eye.flags()));
}

void j2kmxfdemux_class_init(GstJ2kMxfDemuxClass* klass) {
  static GstStaticPadTemplate video =
      GST_STATIC_PAD_TEMPLATE("video_%u", GST_PAD_SRC, GST_PAD_SOMETIMES, GST_STATIC_CAPS("image/x-jpc"));
  static GstStaticPadTemplate audio =
      GST_STATIC_PAD_TEMPLATE("audio_%u", GST_PAD_SRC, GST_PAD_SOMETIMES, GST_STATIC_CAPS("audio/x-raw"));
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = [](GObject* self) {
    delete &state_of(self);
    G_OBJECT_CLASS(j2kmxfdemux_parent_class)->finalize(self);
  };
  install_eye_property(object_class);

  GstElementClass* element_class = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element_class, "JPEG 2000 MXF demuxer", "Codec/Demuxer",
                                        "Reads DCP, IMF and OP1a files with JPEG 2000 pictures and PCM sound",
                                        "The j2kcuda authors");
  add_pad_template(element_class, "sink", GST_PAD_SINK,
                   Mini<GstCaps>(gst_caps_new_empty_simple(kMxfMediaType)));
  gst_element_class_add_static_pad_template(element_class, &video);
  gst_element_class_add_static_pad_template(element_class, &audio);
  element_class->change_state = change_state;
}

void j2kmxfdemux_init(GstJ2kMxfDemux* self) {
  self->state = new State;
  GstPad* sink = gst_pad_new_from_template(gst_element_get_pad_template(GST_ELEMENT(self), "sink"), "sink");
  gst_pad_set_activate_function(sink, activate);
  gst_pad_set_activatemode_function(sink, activate_mode);
  gst_pad_set_event_function(sink, sink_event);
  gst_pad_set_query_function(sink, sink_query);
  gst_pad_set_chain_function(sink, [](GstPad*, GstObject* demuxer, GstBuffer* buffer) {
    return state_of(demuxer).session()->chain(Mini<GstBuffer>(buffer));
  });
  gst_element_add_pad(GST_ELEMENT(self), sink);
}

}  // namespace demuxer_element

GType mxf_demuxer_type() { return demuxer_element::j2kmxfdemux_get_type(); }

}  // namespace j2kcuda::gst
