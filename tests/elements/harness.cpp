#include "elements/harness.h"

#include <malloc.h>

namespace j2kcuda::test {
namespace {

// Caps reach the harness's pad before earlier buffers are pulled, so each buffer takes its own along.
GQuark caps_key() { return g_quark_from_static_string("j2kcuda-test-caps"); }

GstPadProbeReturn attach_caps(GstPad* pad, GstPadProbeInfo* info, gpointer) {
  gst_mini_object_set_qdata(GST_MINI_OBJECT_CAST(info->data), caps_key(), gst_pad_get_current_caps(pad),
                            reinterpret_cast<GDestroyNotify>(gst_mini_object_unref));
  return GST_PAD_PROBE_OK;
}

}  // namespace

bool Output::is_on_device() const {
  return gst_caps_features_contains(gst_caps_get_features(caps.get(), 0), "memory:CUDAMemory");
}

Mini<GstBuffer> make_buffer(const Blob& bytes, GstClockTime pts) {
  Mini<GstBuffer> buffer(gst_buffer_new_memdup(bytes.data(), bytes.size()));
  GST_BUFFER_PTS(buffer.get()) = pts;
  if (GST_CLOCK_TIME_IS_VALID(pts)) GST_BUFFER_DURATION(buffer.get()) = kFramePeriod;
  return buffer;
}

uint64_t heap_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

std::string message_text(GstMessage* message) {
  GError* error = nullptr;
  const bool is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, nullptr);
  std::string text = error->message;
  g_error_free(error);
  return text;
}

std::vector<std::string> take_messages(GstBus* bus, GstMessageType type) {
  std::vector<std::string> texts;
  while (const Mini<GstMessage> message{gst_bus_pop_filtered(bus, type)})
    texts.push_back(message_text(message.get()));
  return texts;
}

std::vector<std::string> template_formats(bool on_device) {
  const Object<GstElement> decoder(gst_element_factory_make("j2kcudadec", nullptr));
  const Mini<GstCaps> caps(gst_pad_get_pad_template_caps(GST_VIDEO_DECODER_SRC_PAD(decoder.get())));
  const GValue* list = gst_structure_get_value(
      gst_caps_get_structure(caps.get(), on_device ? 0 : gst_caps_get_size(caps.get()) - 1), "format");
  std::vector<std::string> names(gst_value_list_get_size(list));
  for (guint i = 0; i < names.size(); ++i) names[i] = g_value_get_string(gst_value_list_get_value(list, i));
  return names;
}

Harness::Harness(const std::string& properties, const std::string& output_caps, const std::string& input_caps,
                 GstContext* context, const std::string& element) {
  GstElement* made = gst_parse_launch((element + " " + properties).c_str(), nullptr);
  if (made == nullptr) throw std::runtime_error("there is no " + element + ": is GST_PLUGIN_PATH set?");
  const Object<GstElement> decoder(GST_ELEMENT(gst_object_ref_sink(made)));
  gst_element_set_bus(decoder.get(), bus_.get());
  if (context != nullptr) gst_element_set_context(decoder.get(), context);
  harness_ = gst_harness_new_with_element(decoder.get(), "sink", "src");
  gst_harness_set_caps_str(harness_, input_caps.c_str(), output_caps.c_str());
  gst_pad_add_probe(harness_->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, attach_caps, nullptr, nullptr);
}

Output Harness::pull() {
  const Mini<GstBuffer> buffer(gst_harness_pull(harness_));
  if (!buffer) throw std::runtime_error("no frame came out");
  Mini<GstCaps> caps(gst_caps_ref(
      static_cast<GstCaps*>(gst_mini_object_get_qdata(GST_MINI_OBJECT_CAST(buffer.get()), caps_key()))));
  Image image = read_frame(buffer.get(), caps.get());
  return {std::move(image), std::move(caps), GST_BUFFER_PTS(buffer.get()), GST_BUFFER_DURATION(buffer.get()),
          GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_CORRUPTED)};
}

Blob Harness::pull_bytes(GstClockTime* pts) {
  const Mini<GstBuffer> buffer(gst_harness_pull(harness_));
  if (!buffer) throw std::runtime_error("no frame came out");
  if (pts != nullptr) *pts = GST_BUFFER_PTS(buffer.get());
  return bytes_of(buffer.get());
}

std::vector<Output> Harness::finish() {
  gst_harness_push_event(harness_, gst_event_new_eos());
  std::vector<Output> outputs;
  while (gst_harness_buffers_in_queue(harness_) > 0) outputs.push_back(pull());
  return outputs;
}

}  // namespace j2kcuda::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  gst_init(nullptr, nullptr);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  return RUN_ALL_TESTS();
}
