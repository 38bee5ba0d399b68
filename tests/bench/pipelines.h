// What the benchmark's programs that run pipelines share.
#pragma once

#include <functional>

#include "bench/measuring.h"
#include "support/video.h"

namespace j2kcuda::bench {

using gst::Mini;
using gst::Object;

constexpr char kDeviceDecoder[] = "j2kcudadec backend=cuda xyz-output=raw max-errors=0";
constexpr char kDeviceCaps[] =
    "capsfilter caps=\"video/x-raw(memory:CUDAMemory); "
    "video/x-raw(memory:CUDAMemory),j2k-components={rgb,xyz,gray}\"";

// Any error or warning ends the program. Only the end of the stream stays on the bus.
inline Object<GstElement> start_pipeline(const std::string& description,
                                         const std::function<void(const Object<GstElement>&)>& prepare = {}) {
  GError* error = nullptr;
  Object<GstElement> pipeline(gst_parse_launch(description.c_str(), &error));
  if (error != nullptr) throw std::runtime_error(error->message);
  const auto on_message = [](GstBus*, GstMessage* message, gpointer) {
    const GstMessageType type = GST_MESSAGE_TYPE(message);
    if (type != GST_MESSAGE_ERROR && type != GST_MESSAGE_WARNING)
      return type == GST_MESSAGE_EOS ? GST_BUS_PASS : GST_BUS_DROP;
    GError* reason = nullptr;
    (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(message, &reason,
                                                                                      nullptr);
    std::cerr << reason->message << "\n";
    std::_Exit(1);
  };
  gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline.get()), on_message, nullptr, nullptr);
  if (prepare) prepare(pipeline);
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  return pipeline;
}

inline Object<GstElement> element_of(const Object<GstElement>& pipeline, const std::string& name) {
  return Object<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline.get()), name.c_str()));
}

inline GstBuffer* wrap_frame(const Blob& frame) {
  return gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, const_cast<uint8_t*>(frame.data()),
                                     frame.size(), 0, frame.size(), nullptr, nullptr);
}

}  // namespace j2kcuda::bench
