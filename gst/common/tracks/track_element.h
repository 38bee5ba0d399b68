// What the two elements that read MXF tracks have between GObject and their sessions.
#pragma once

#include <mutex>

#include "common/element/element_type.h"
#include "common/element/properties.h"
#include "common/tracks/track_settings.h"

namespace j2kcuda::gst {

template <class Settings>
void add_track_properties(PropertyTable<Settings>& table) {
  static constexpr GEnumValue kEyes[] = {
      {static_cast<int>(Eye::kBoth), "Both, in turn, under multiview caps", "both"},
      {static_cast<int>(Eye::kLeft), "The left eye alone", "left"},
      {static_cast<int>(Eye::kRight), "The right eye alone", "right"},
      {},
  };
  static constexpr GEnumValue kChannels[] = {
      {static_cast<int>(AudioChannels::kProgramme), "The main sound field", "programme"},
      {static_cast<int>(AudioChannels::kAll), "Every channel, as it is stored", "all"},
      {},
  };
  constexpr Mutable kReady = Mutable::kInReady;
  table.add_enum({"eye", "Eye", "What to give of a stereoscopic track", kReady}, J2K_FIELD(eye),
                 "GstJ2kMxfEye", kEyes);
  table.add_enum({"audio-channels", "Audio channels", "What to give of a sound track", kReady},
                 J2K_FIELD(audio_channels), "GstJ2kAudioChannels", kChannels);
  table.add({"key-file", "Key file", "The path of a file with a key id and a key on each line", kReady},
            J2K_FIELD(keys.key_file));
  table.add({"kdm", "KDM", "The path of a key delivery message", kReady}, J2K_FIELD(keys.kdm));
  table.add({"private-key", "Private key", "The path of the PEM file with the key that the KDM was made for",
             kReady},
            J2K_FIELD(keys.private_key));
  table.add({"check-kdm-dates", "Check KDM dates", "Refuse a KDM outside its dates", kReady},
            J2K_FIELD(keys.checks_dates));
}

// For any thread. A seek or a query may still be using the session when the element stops.
template <class Settings, class OwnSession>
class TrackElement {
 public:
  using Type = ElementType<TrackElement>;

  // Installs the properties that both have, and returns the table for more.
  static PropertyTable<Settings>& connect(GstElementClass* klass) {
    G_OBJECT_CLASS(klass)->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
      Type::state_of(self).change([&](Settings& settings) { properties_->set(settings, id, value); });
    };
    G_OBJECT_CLASS(klass)->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
      Type::state_of(self).change([&](Settings& settings) { properties_->get(settings, id, value); });
    };
    add_track_properties(properties_.emplace(G_OBJECT_CLASS(klass)));
    return *properties_;
  }

  // It brings seeks and queries of time to the session.
  static GstPad* make_source_pad(GstElement* element, const char* template_name, const std::string& name) {
    GstPad* pad =
        gst_pad_new_from_template(gst_element_get_pad_template(element, template_name), name.c_str());
    gst_pad_set_event_function(pad, source_event);
    gst_pad_set_query_function(pad, source_query);
    gst_pad_use_fixed_caps(pad);
    return pad;
  }

  void change(const std::function<void(Settings&)>& work) {
    const std::lock_guard lock(mutex_);
    work(settings_);
  }

  Settings settings() {
    const std::lock_guard lock(mutex_);
    return settings_;
  }

  std::shared_ptr<OwnSession> session() {
    const std::lock_guard lock(mutex_);
    return session_;
  }

  void replace_session(std::shared_ptr<OwnSession> session) {
    std::unique_lock lock(mutex_);
    session_.swap(session);
    lock.unlock();
    if (session) session->remove_pads();
  }

 private:
  static gboolean source_event(GstPad* pad, GstObject* element, GstEvent* event) {
    const std::shared_ptr<OwnSession> session =
        element != nullptr ? Type::state_of(element).session() : nullptr;
    if constexpr (requires { session->note_link(pad); }) {
      if (session && GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE) session->note_link(pad);
    }
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK) return gst_pad_event_default(pad, element, event);
    const Mini<GstEvent> owner(event);
    if (!session) return FALSE;
    log_seeking(element, event);
    if (session->seek(event)) return TRUE;
    J2K_DEBUG(
        element,
        "the seek is refused: it must be in time or frames, in a seekable source, which for a segment seek "
        "or for playing backwards must be a pulled one");
    return FALSE;
  }

  // Upstream's answers to these would be of a file's bytes.
  static gboolean source_query(GstPad* pad, GstObject* element, GstQuery* query) {
    const GstQueryType type = GST_QUERY_TYPE(query);
    if (type != GST_QUERY_DURATION && type != GST_QUERY_POSITION && type != GST_QUERY_SEEKING)
      return gst_pad_query_default(pad, element, query);
    const std::shared_ptr<OwnSession> session =
        element != nullptr ? Type::state_of(element).session() : nullptr;
    return session && session->answer(query);
  }

  static inline std::optional<PropertyTable<Settings>> properties_;

  std::mutex mutex_;
  Settings settings_;
  std::shared_ptr<OwnSession> session_;
};

}  // namespace j2kcuda::gst
