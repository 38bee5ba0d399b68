// Raw frames in the device's memory, as an encoder's input.
#pragma once

#include "bench/frames.h"
#include "bench/pipelines.h"

namespace j2kcuda::bench {

inline std::vector<Mini<GstSample>> decode_on_device(const Pictures& pictures) {
  // Enough that the input does not stay in the device's cache.
  constexpr size_t kInputBytes = size_t{256} << 20;
  const Object<GstElement> pipeline = start_pipeline(
      concat("appsrc name=source caps=image/x-jpc,framerate=24/1 ! ", kDeviceDecoder, " ! ",
             pictures.shapes[0].depth == 8 ? "video/x-raw(memory:CUDAMemory),format=RGBP" : kDeviceCaps,
             " ! appsink name=sink sync=false async=false"));
  std::vector<Mini<GstSample>> samples;
  for (size_t bytes = 0; bytes < kInputBytes;) {
    for (const Blob& frame : pictures.frames)
      gst_app_src_push_buffer(GST_APP_SRC(element_of(pipeline, "source").get()), wrap_frame(frame));
    for (size_t i = 0; i < pictures.frames.size(); ++i) {
      samples.emplace_back(gst_app_sink_pull_sample(GST_APP_SINK(element_of(pipeline, "sink").get())));
      bytes += gst_buffer_get_size(gst_sample_get_buffer(samples.back().get()));
    }
  }
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return samples;
}

}  // namespace j2kcuda::bench
