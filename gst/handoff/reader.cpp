// Runs a pipeline and pulls its samples.
#include <gst/app/gstappsink.h>
#include <j2kcuda/handoff.h>

#include <algorithm>

#include "handoff/running_pipeline.h"

using namespace j2kcuda::gst;

struct J2kCudaReader {
  RunningPipeline pipeline;
  Object<GstElement> sink;
};

namespace {

// Null if no element is left over to link it to.
Object<GstElement> find_or_add_sink(const RunningPipeline& pipeline) {
  if (auto own = pipeline.find_element([](GstElement* element) { return GST_IS_APP_SINK(element); }))
    return own;

  const Object<GstElement> last = pipeline.find_element([](GstElement* element) {
    const Object<GstPad> pad(gst_element_get_static_pad(element, "src"));
    return pad && !gst_pad_is_linked(pad.get());
  });
  if (!last) return nullptr;
  GstElement* sink = gst_element_factory_make_full("appsink", "sync", FALSE, "max-buffers", 2U,
                                                   "enable-last-sample", FALSE, nullptr);
  if (sink == nullptr) return nullptr;
  gst_bin_add(pipeline.bin(), sink);
  return Object<GstElement>(gst_element_link(last.get(), sink) ? GST_ELEMENT(gst_object_ref(sink)) : nullptr);
}

}  // namespace

J2kCudaReader* j2kcuda_reader_open(const char* description, GError** error) {
  auto reader = std::make_unique<J2kCudaReader>();
  if (!reader->pipeline.parse(description, error)) return nullptr;
  reader->sink = find_or_add_sink(reader->pipeline);
  if (!reader->sink) {
    g_set_error_literal(
        error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK,
        "the pipeline must end in cudatensorconvert, with its source pad unlinked, or in an appsink");
    return nullptr;
  }
  return reader->pipeline.start(error) ? reader.release() : nullptr;
}

J2kCudaReadResult j2kcuda_reader_next(J2kCudaReader* reader, GstClockTime timeout, GstSample** sample,
                                      GError** error) {
  RunningPipeline& pipeline = reader->pipeline;
  GstAppSink* sink = GST_APP_SINK(reader->sink.get());
  for (;;) {
    if (pipeline.read_bus(error)) return J2KCUDA_READ_WARNING;
    const GstClockTime wait = pipeline.has_failed(nullptr) ? 0 : std::min(timeout, kBusInterval);
    *sample = gst_app_sink_try_pull_sample(sink, wait);
    if (pipeline.has_lost_place()) g_clear_pointer(sample, gst_sample_unref);
    if (*sample != nullptr) return J2KCUDA_READ_SAMPLE;
    if (pipeline.has_failed(error)) return J2KCUDA_READ_ERROR;
    // Only the bus knows that no error is to come, and that the pipeline's other sinks are done.
    if (pipeline.has_ended()) return J2KCUDA_READ_END;
    if (timeout == 0) return J2KCUDA_READ_NOTHING_YET;
    if (gst_app_sink_is_eos(sink)) g_usleep(GST_TIME_AS_USECONDS(wait));
    timeout -= wait;
  }
}

void j2kcuda_reader_close(J2kCudaReader* reader) { delete reader; }
