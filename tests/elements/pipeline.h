// Pipelines from gst-launch descriptions.
#pragma once

#include <iterator>
#include <sstream>

#include "elements/harness.h"

namespace j2kcuda::test {

// Ends in an appsink.
class Pipeline {
 public:
  explicit Pipeline(const std::string& description)
      : pipeline_(gst_parse_launch((description + " ! appsink name=sink sync=false max-buffers=2").c_str(),
                                   nullptr)),
        sink_(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "sink")) {
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    EXPECT_THAT(take_messages(GST_ELEMENT_BUS(pipeline_.get()), GST_MESSAGE_ERROR), IsEmpty());
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  }

  // Null at the end.
  Mini<GstSample> pull() {
    return Mini<GstSample>(gst_app_sink_try_pull_sample(GST_APP_SINK(sink_.get()), 20 * GST_SECOND));
  }
  bool seek(GstClockTime time) {
    return gst_element_seek_simple(pipeline_.get(), GST_FORMAT_TIME,
                                   static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                   static_cast<gint64>(time));
  }

  Object<GstElement> element(const char* name) {
    return Object<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }
  uint64_t statistic(const char* element_name, const char* name) {
    return test::statistic(element(element_name).get(), name);
  }

 private:
  Object<GstElement> pipeline_;
  Object<GstElement> sink_;
};

inline Blob bytes_of(GstSample* sample) {
  if (sample == nullptr) throw std::runtime_error("no frame came out");
  return bytes_of(gst_sample_get_buffer(sample));
}

inline Image image_of(GstSample* sample) {
  if (sample == nullptr) throw std::runtime_error("no frame came out");
  return read_frame(gst_sample_get_buffer(sample), gst_sample_get_caps(sample));
}

// Runs it to its end in a process of its own. No word of it may hold a space.
inline Outcome run_launch(const std::string& description) {
  std::istringstream words("timeout 60 gst-launch-1.0 " + description);
  return run_program({std::istream_iterator<std::string>(words), {}});
}

}  // namespace j2kcuda::test
