#include "handoff/running_pipeline.h"

#include "common/element/reporting.h"

namespace j2kcuda::gst {
namespace {

Object<GstElement> as_pipeline(GstElement* parsed) {
  Object<GstElement> element(GST_ELEMENT(gst_object_ref_sink(parsed)));
  if (GST_IS_PIPELINE(parsed)) return element;
  Object<GstElement> pipeline(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
  gst_bin_add(GST_BIN(pipeline.get()), parsed);
  return pipeline;
}

void describe_message(GstMessage* message, GError** error) {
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

}  // namespace

bool RunningPipeline::parse(const char* description, GError** error) {
  if (!gst_init_check(nullptr, nullptr, error)) return false;
  GstElement* parsed = gst_parse_launch_full(description, nullptr, GST_PARSE_FLAG_FATAL_ERRORS, error);
  if (parsed != nullptr) pipeline_ = as_pipeline(parsed);
  return parsed != nullptr;
}

bool RunningPipeline::start(GError** error) {
  GstBus* bus = GST_ELEMENT_BUS(pipeline_.get());
  // It is called before any later picture can have reached the sink.
  const auto note_at_once = [](GstBus*, GstMessage* message, gpointer self) {
    if (is_of_empty_file(message)) static_cast<RunningPipeline*>(self)->has_lost_place_ = true;
    return GST_BUS_PASS;
  };
  gst_bus_set_sync_handler(bus, note_at_once, this, nullptr);
  if (gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) return true;
  failure_.reset(gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR));
  if (!has_failed(error))
    g_set_error_literal(error, GST_CORE_ERROR, GST_CORE_ERROR_STATE_CHANGE, "the pipeline does not start");
  return false;
}

void RunningPipeline::stop() {
  if (pipeline_) gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

bool RunningPipeline::read_bus(GError** error) {
  while (Mini<GstMessage> message{gst_bus_pop(GST_ELEMENT_BUS(pipeline_.get()))}) {
    switch (GST_MESSAGE_TYPE(message.get())) {
      case GST_MESSAGE_LATENCY: gst_bin_recalculate_latency(GST_BIN(pipeline_.get())); break;
      case GST_MESSAGE_EOS: has_ended_ = true; break;
      case GST_MESSAGE_WARNING:
        if (!is_of_empty_file(message.get())) {
          describe_message(message.get(), error);
          return true;
        }
        [[fallthrough]];
      case GST_MESSAGE_ERROR:
        if (!failure_) failure_ = std::move(message);
        break;
      default: break;
    }
  }
  return false;
}

bool RunningPipeline::has_failed(GError** error) const {
  if (failure_ && error != nullptr) describe_message(failure_.get(), error);
  return failure_ != nullptr;
}

}  // namespace j2kcuda::gst
