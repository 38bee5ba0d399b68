// j2ksequencesrc: connects GstPushSrc's calls to a sequence session.
//
//   gst-launch-1.0 j2ksequencesrc location=shot/%04d.j2c framerate=24/1 ! j2kcudadec ! videoconvert !
//   autovideosink
#include <gst/base/gstpushsrc.h>

#include <mutex>

#include "common/element/element_type.h"
#include "common/element/properties.h"
#include "elements.h"
#include "sequence/session.h"

namespace j2kcuda::gst {
namespace sequence_element {

struct State {
  std::mutex mutex;
  SequenceSettings settings;
  mxf::Rational playing_rate{24, 1};       // The session's, for any thread.
  std::optional<SequenceSession> session;  // Under the stream lock, not the mutex.
};

using Type = ElementType<State, GstPushSrc, GstPushSrcClass>;
constexpr auto& state_of = Type::state_of;

std::optional<PropertyTable<SequenceSettings>> properties;

GstBaseSrcClass* base() { return GST_BASE_SRC_CLASS(Type::base()); }

gboolean start(GstBaseSrc* source) {
  State& state = state_of(source);
  std::unique_lock lock(state.mutex);
  const SequenceSettings settings = state.settings;
  state.playing_rate = settings.rate();
  lock.unlock();
  if (settings.location.empty()) {
    GST_ELEMENT_ERROR(source, RESOURCE, NOT_FOUND, ("Set location to a folder, a pattern or a list file."),
                      (nullptr));
    return FALSE;
  }
  const Status status = guarded([&] { state.session.emplace(source, settings); });
  if (status.ok()) return TRUE;
  const std::string text =
      take_string(g_utf8_make_valid(concat(settings.location, ": ", status.message).c_str(), -1));
  GST_ELEMENT_ERROR(source, RESOURCE, OPEN_READ, ("%s", text.c_str()), (nullptr));
  return FALSE;
}

// Another thread may still be seeking, and may even start the streaming thread again.
gboolean stop(GstBaseSrc* source) {
  GST_PAD_STREAM_LOCK(GST_BASE_SRC_PAD(source));
  state_of(source).session.reset();
  GST_PAD_STREAM_UNLOCK(GST_BASE_SRC_PAD(source));
  return TRUE;
}

// With this the base class answers queries and seeks in frames too.
gboolean answer_query(GstBaseSrc* source, GstQuery* query) {
  if (GST_QUERY_TYPE(query) != GST_QUERY_CONVERT) return base()->query(source, query);
  GstFormat from{};
  GstFormat to{};
  gint64 value = 0;
  gst_query_parse_convert(query, &from, &value, &to, nullptr);
  const std::lock_guard lock(state_of(source).mutex);
  const std::optional<gint64> converted = Timing{state_of(source).playing_rate}.convert(from, value, to);
  if (converted) gst_query_set_convert(query, from, value, to, *converted);
  return converted.has_value();
}

// Sizes vary from file to file, so a pool is of no use.
gboolean decide_allocation(GstBaseSrc* source, GstQuery* query) {
  while (gst_query_get_n_allocation_pools(query) > 0) gst_query_remove_nth_allocation_pool(query, 0);
  GstAllocator* offered = nullptr;
  if (gst_query_get_n_allocation_params(query) > 0)
    gst_query_parse_nth_allocation_param(query, 0, &offered, nullptr);
  J2K_DEBUG(source, "files are read into ",
            offered ? "the memory that downstream offers" : "ordinary memory");
  state_of(source).session->read_into(Object<GstAllocator>(offered));
  return TRUE;
}

void add_properties(GObjectClass* klass) {
  klass->set_property = [](GObject* self, guint id, const GValue* value, GParamSpec*) {
    const std::lock_guard lock(state_of(self).mutex);
    properties->set(state_of(self).settings, id, value);
  };
  klass->get_property = [](GObject* self, guint id, GValue* value, GParamSpec*) {
    const std::lock_guard lock(state_of(self).mutex);
    properties->get(state_of(self).settings, id, value);
  };
  constexpr Mutable kReady = Mutable::kInReady;
  PropertyTable<SequenceSettings>& table = properties.emplace(klass);
  table.add({"location", "Location", "A folder, a pattern such as shot/%04d.j2c, or a file that lists paths",
             kReady},
            J2K_FIELD(location));
  table.add({"framerate", "Frame rate", "Frames a second", kReady}, J2K_FIELD(framerate), {1, 3600},
            {1000000, 1});
  table.add({"loop", "Loop", "Start again after the last file, with rising timestamps", kReady},
            J2K_FIELD(loops));
  table.add({"first-number", "First number", "Of a pattern's files (-1: the lowest that exists)", kReady},
            J2K_FIELD(numbers.first), NumberRange::kOpen, G_MAXINT);
  table.add({"last-number", "Last number", "Of a pattern's files (-1: the highest that exists)", kReady},
            J2K_FIELD(numbers.last), NumberRange::kOpen, G_MAXINT);
}

void init_class(GstPushSrcClass* klass) {
  add_properties(G_OBJECT_CLASS(klass));
  add_pad_template(klass, "src", GST_PAD_SRC, "image/x-jpc; image/x-j2c; image/jp2");
  GstBaseSrcClass* source_class = GST_BASE_SRC_CLASS(klass);
  source_class->start = start;
  source_class->stop = stop;
  source_class->is_seekable = [](GstBaseSrc*) -> gboolean { return TRUE; };
  source_class->do_seek = [](GstBaseSrc* self, GstSegment* segment) -> gboolean {
    if (state_of(self).session) state_of(self).session->begin(*segment);
    return state_of(self).session.has_value();
  };
  source_class->negotiate = [](GstBaseSrc* self) -> gboolean {
    return state_of(self).session && state_of(self).session->negotiate();
  };
  source_class->decide_allocation = decide_allocation;
  source_class->query = answer_query;
  klass->create = [](GstPushSrc* self, GstBuffer** buffer) {
    return state_of(self).session ? state_of(self).session->create(buffer) : GST_FLOW_FLUSHING;
  };
}

}  // namespace sequence_element

bool add_sequence_source(GstPlugin* plugin) {
  using namespace sequence_element;
  return Type::add_to(plugin, GST_TYPE_PUSH_SRC,
                      {"j2ksequencesrc", "GstJ2kSequenceSrc", "JPEG 2000 sequence source", "Source/File",
                       "Reads a folder, a numbered pattern or a list of JPEG 2000 files as video"},
                      init_class,
                      [](GstPushSrc* self) { gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME); });
}

}  // namespace j2kcuda::gst
