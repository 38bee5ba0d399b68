// Runs a pipeline and pulls its samples.
#include <gst/app/gstappsink.h>
#include <j2kcuda/handoff.h>

#include <algorithm>

#include "common/element/reporting.h"

using namespace j2kcuda::gst;

struct J2kCudaReader {
  J2kCudaReader() = default;
  J2kCudaReader(const J2kCudaReader&) = delete;
  J2kCudaReader& operator=(const J2kCudaReader&) = delete;
  ~J2kCudaReader() {
    if (pipeline) gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  }

  Object<GstElement> pipeline;
  Object<GstElement> sink;
  Mini<GstMessage> failure;
  bool has_ended = false;
  std::atomic<bool> has_lost_place = false;  // Later pictures would be paired with the wrong labels.
};

namespace {

Object<GstElement> as_pipeline(GstElement* parsed) {
  Object<GstElement> element(GST_ELEMENT(gst_object_ref_sink(parsed)));
  if (GST_IS_PIPELINE(parsed)) return element;
  Object<GstElement> pipeline(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  gst_bin_add(GST_BIN(pipeline.get()), parsed);
  return pipeline;
}

template <class Test>
Object<GstElement> find_element(GstElement* pipeline, Test test) {
  for (const GList* link = GST_BIN_CHILDREN(pipeline); link != nullptr; link = link->next) {
    if (test(GST_ELEMENT(link->data))) return Object<GstElement>(GST_ELEMENT(gst_object_ref(link->data)));
  }
  return nullptr;
}

// Null if no element is left over to link it to.
Object<GstElement> find_or_add_sink(GstElement* pipeline) {
  if (auto own = find_element(pipeline, [](GstElement* element) { return GST_IS_APP_SINK(element); }))
    return own;

  const Object<GstElement> last = find_element(pipeline, [](GstElement* element) {
    const Object<GstPad> pad(gst_element_get_static_pad(element, "src"));
    return pad && !gst_pad_is_linked(pad.get());
  });
  if (!last) return nullptr;
  GstElement* sink = gst_element_factory_make_full("appsink", "sync", FALSE, "max-buffers", 2U,
                                                   "enable-last-sample", FALSE, nullptr);
  if (sink == nullptr) return nullptr;
  gst_bin_add(GST_BIN(pipeline), sink);
  return Object<GstElement>(gst_element_link(last.get(), sink) ? GST_ELEMENT(gst_object_ref(sink)) : nullptr);
}

void describe(GstMessage* message, GError** error) {
  GError* cause = nullptr;
  gchar* debug = nullptr;
  (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
      message, &cause, &debug);
  // The first line of the debug text is a place in the source; stock elements put the cause after it.
  const std::string detail = take_string(debug);
  const size_t line_end = detail.find('\n');
  GstObject* source = GST_MESSAGE_SRC(message);
  const Object<GstObject> element(GST_IS_PAD(source) ? gst_object_get_parent(source) : nullptr);
  g_set_error(error, cause->domain, cause->code, "%s: %s%s%s",
              element ? GST_OBJECT_NAME(element.get()) : GST_MESSAGE_SRC_NAME(message), cause->message,
              line_end != std::string::npos ? " " : "",
              line_end != std::string::npos ? &detail[line_end + 1] : "");
  g_error_free(cause);
}

bool is_of_empty_file(GstMessage* message) {
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_WARNING) return false;
  GError* cause = nullptr;
  gst_message_parse_warning(message, &cause, nullptr);
  const std::unique_ptr<GError, Releaser<g_error_free>> owner(cause);
  return g_error_matches(cause, GST_STREAM_ERROR, kEmptyFileCode);
}

// It is called before any later picture can have reached the sink.
GstBusSyncReply note_at_once(GstBus*, GstMessage* message, gpointer reader) {
  if (is_of_empty_file(message)) static_cast<J2kCudaReader*>(reader)->has_lost_place = true;
  return GST_BUS_PASS;
}

// Returns true on a warning.
bool read_bus(J2kCudaReader& reader, GError** error) {
  while (Mini<GstMessage> message{gst_bus_pop(GST_ELEMENT_BUS(reader.pipeline.get()))}) {
    switch (GST_MESSAGE_TYPE(message.get())) {
      case GST_MESSAGE_LATENCY: gst_bin_recalculate_latency(GST_BIN(reader.pipeline.get())); break;
      case GST_MESSAGE_EOS: reader.has_ended = true; break;
      case GST_MESSAGE_WARNING:
        if (!is_of_empty_file(message.get())) {
          describe(message.get(), error);
          return true;
        }
        [[fallthrough]];
      case GST_MESSAGE_ERROR:
        if (!reader.failure) reader.failure = std::move(message);
        break;
      default: break;
    }
  }
  return false;
}

}  // namespace

J2kCudaReader* j2kcuda_reader_open(const char* description, GError** error) {
  if (!gst_init_check(nullptr, nullptr, error)) return nullptr;
  GstElement* parsed = gst_parse_launch_full(description, nullptr, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (parsed == nullptr) return nullptr;
  auto reader = std::make_unique<J2kCudaReader>();
  reader->pipeline = as_pipeline(parsed);
  reader->sink = find_or_add_sink(reader->pipeline.get());
  if (!reader->sink) {
    g_set_error_literal(
        error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK,
        "the pipeline must end in cudatensorconvert, with its source pad unlinked, or in an appsink");
    return nullptr;
  }
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(reader->pipeline.get()), note_at_once, reader.get(), nullptr);
  if (gst_element_set_state(reader->pipeline.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    return reader.release();
  if (const Mini<GstMessage> cause{
          gst_bus_pop_filtered(GST_ELEMENT_BUS(reader->pipeline.get()), GST_MESSAGE_ERROR)}) {
    describe(cause.get(), error);
  } else {
    g_set_error_literal(error, GST_CORE_ERROR, GST_CORE_ERROR_STATE_CHANGE, "the pipeline does not start");
  }
  return nullptr;
}

J2kCudaReadResult j2kcuda_reader_next(J2kCudaReader* reader, GstClockTime timeout, GstSample** sample,
                                      GError** error) {
  constexpr GstClockTime kBusInterval = 10 * GST_MSECOND;
  GstAppSink* sink = GST_APP_SINK(reader->sink.get());
  for (;;) {
    if (read_bus(*reader, error)) return J2KCUDA_READ_WARNING;
    const GstClockTime wait = reader->failure ? 0 : std::min(timeout, kBusInterval);
    *sample = gst_app_sink_try_pull_sample(sink, wait);
    if (reader->has_lost_place) g_clear_pointer(sample, gst_sample_unref);
    if (*sample != nullptr) return J2KCUDA_READ_SAMPLE;
    if (reader->failure) {
      describe(reader->failure.get(), error);
      return J2KCUDA_READ_ERROR;
    }
    // Only the bus knows that no error is to come, and that the pipeline's other sinks are done.
    if (reader->has_ended) return J2KCUDA_READ_END;
    if (timeout == 0) return J2KCUDA_READ_NOTHING_YET;
    if (gst_app_sink_is_eos(sink)) g_usleep(GST_TIME_AS_USECONDS(wait));
    timeout -= wait;
  }
}

void j2kcuda_reader_close(J2kCudaReader* reader) { delete reader; }
