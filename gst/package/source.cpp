// j2kpackagesrc: connects GstElement's calls and dcp:// and imf:// URIs to a package session.
//
//   gst-launch-1.0 j2kpackagesrc location=feature name=p p.video ! queue ! j2kcudadec ! videoconvert !
//   autovideosink
#include "common/tracks/track_element.h"
#include "elements.h"
#include "package/session.h"

namespace j2kcuda::gst {
namespace package_element {

struct Settings : PackageSettings {
  std::string scheme = "dcp";
};

using State = TrackElement<Settings, PackageSession>;
using Type = State::Type;
constexpr auto& state_of = Type::state_of;

GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) {
  State& state = state_of(element);
  std::shared_ptr<PackageSession> opened;
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
    opened =
        PackageSession::open(element, state.settings(), std::bind_front(State::make_source_pad, element));
    if (!opened) return GST_STATE_CHANGE_FAILURE;
    state.replace_session(opened);
  }
  const GstStateChangeReturn result = Type::base()->change_state(element, transition);
  if (opened) opened->start();
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state.replace_session(nullptr);
  return result;
}

// An application ends a pipeline early by sending EOS to its sources.
gboolean send_event(GstElement* element, GstEvent* event) {
  if (GST_EVENT_TYPE(event) != GST_EVENT_EOS) return Type::base()->send_event(element, event);
  gst_event_unref(event);
  const std::shared_ptr<PackageSession> session = state_of(element).session();
  if (session) session->end_early();
  return session != nullptr;
}

// The query sets properties, since playbin on a command line has no other way to.
gboolean set_uri(GstURIHandler* handler, const gchar* text, GError** error) {
  const auto refuse = [error](GstURIError code, const std::string& reason) {
    g_set_error_literal(error, GST_URI_ERROR, code, reason.c_str());
    return FALSE;
  };
  if (state_of(handler).session())
    return refuse(GST_URI_ERROR_BAD_STATE, "The URI cannot be changed while the package is open");
  const Mini<GstUri> uri(gst_uri_from_string(text));
  const std::string path = uri ? take_string(gst_uri_get_path(uri.get())) : "";
  const char* host = uri ? gst_uri_get_host(uri.get()) : nullptr;
  if (!path.starts_with('/') || (host != nullptr && *host != 0 && !g_str_equal(host, "localhost")))
    return refuse(GST_URI_ERROR_BAD_URI,
                  "A package's URI holds an absolute path, as in dcp:///films/feature");
  const std::unique_ptr<GList, Releaser<g_list_free>> names(gst_uri_get_query_keys(uri.get()));
  for (const GList* item = names.get(); item != nullptr; item = item->next) {
    const auto* name = static_cast<const char*>(item->data);
    const char* value = gst_uri_get_query_value(uri.get(), name);
    const GParamSpec* property = g_object_class_find_property(G_OBJECT_GET_CLASS(handler), name);
    GValue parsed = G_VALUE_INIT;
    const bool is_known =
        property != nullptr && property->owner_type == G_OBJECT_TYPE(handler) && value != nullptr;
    if (!is_known || (property->value_type != G_TYPE_STRING &&
                      !gst_value_deserialize(g_value_init(&parsed, property->value_type), value)))
      return refuse(
          GST_URI_ERROR_BAD_URI,
          "The query of a package's URI holds properties of j2kpackagesrc, as in ?cpl=Trailer&eye=left");
    G_IS_VALUE(&parsed) ? g_object_set_property(G_OBJECT(handler), name, &parsed)
                        : g_object_set(handler, name, value, nullptr);
  }
  state_of(handler).change([&](Settings& settings) {
    settings.location = path;
    settings.scheme = gst_uri_get_scheme(uri.get());
  });
  return TRUE;
}

gchar* get_uri(GstURIHandler* handler) {
  const Settings settings = state_of(handler).settings();
  const std::string file =
      settings.location.empty() ? "" : take_string(gst_filename_to_uri(settings.location.c_str(), nullptr));
  return file.empty() ? nullptr : g_strconcat(settings.scheme.c_str(), &file[file.find(':')], nullptr);
}

void init_uri_handler(gpointer interface, gpointer) {
  static constexpr const gchar* kSchemes[] = {"dcp", "imf", nullptr};
  auto* handler = static_cast<GstURIHandlerInterface*>(interface);
  handler->get_type = [](GType) { return GST_URI_SRC; };
  handler->get_protocols = [](GType) -> const gchar* const* { return kSchemes; };
  handler->get_uri = get_uri;
  handler->set_uri = set_uri;
}

void init_class(GstElementClass* klass) {
  PropertyTable<Settings>& table = State::connect(klass);
  table.add(
      {"location", "Location", "A package's folder, or a composition playlist in it", Mutable::kInReady},
      J2K_FIELD(location));
  table.add(
      {"cpl", "Playlist", "The id or title of the playlist, if the package has several", Mutable::kInReady},
      J2K_FIELD(cpl));
  table.add(
      {"base-packages", "Base packages",
       "The folders that a version file or supplemental package draws on, with colons or commas between them",
       Mutable::kInReady},
      J2K_FIELD(base_packages));
  add_pad_template(klass, "video", GST_PAD_SRC, "image/x-jpc", GST_PAD_SOMETIMES);
  add_pad_template(klass, "audio_%u", GST_PAD_SRC, "audio/x-raw", GST_PAD_SOMETIMES);
  klass->change_state = change_state;
  klass->send_event = send_event;
}

}  // namespace package_element

bool add_package_source(GstPlugin* plugin) {
  using namespace package_element;
  return Type::add_to(plugin, GST_TYPE_ELEMENT,
                      {"j2kpackagesrc", "GstJ2kPackageSrc", "DCP and IMF package source", "Source/File",
                       "Plays a composition of a DCP or IMF package as one timeline", GST_RANK_PRIMARY, false,
                       init_uri_handler},
                      init_class,
                      [](GstElement* self) { GST_OBJECT_FLAG_SET(self, GST_ELEMENT_FLAG_SOURCE); });
}

}  // namespace j2kcuda::gst
