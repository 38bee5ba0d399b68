// Pipelines from gst-launch descriptions.
#pragma once

#include <functional>
#include <iterator>
#include <sstream>

#include "elements/harness.h"

namespace j2kcuda::test {

// Ends in an appsink.
class Pipeline {
 public:
  // `prepare` is called before it starts.
  explicit Pipeline(const std::string& description, const std::function<void(Pipeline&)>& prepare = {})
      : pipeline_(gst_parse_launch((description + " ! appsink name=sink sync=false max-buffers=2").c_str(),
                                   nullptr)),
        sink_(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "sink")) {
    if (prepare) prepare(*this);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    EXPECT_THAT(take_messages(GST_ELEMENT_BUS(pipeline_.get()), GST_MESSAGE_ERROR), IsEmpty());
    gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  }

  // Null at the end. It is a copy, since appsink 1.22 writes to its own sample again after a seek.
  Mini<GstSample> pull() {
    const Mini<GstSample> sample(gst_app_sink_try_pull_sample(GST_APP_SINK(sink_.get()), 20 * GST_SECOND));
    return Mini<GstSample>(sample ? gst_sample_copy(sample.get()) : nullptr);
  }
  bool seek(GstClockTime time) {
    return gst_element_seek_simple(pipeline_.get(), GST_FORMAT_TIME,
                                   static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                   static_cast<gint64>(time));
  }

  [[nodiscard]] GstElement* get() const { return pipeline_.get(); }
  Object<GstElement> element(const char* name) {
    return Object<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }
  Object<GstPad> pad(const char* element_name, const char* name) {
    return Object<GstPad>(gst_element_get_static_pad(element(element_name).get(), name));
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

using gst::caps_text;

// `fields` are as in caps, with no media type.
inline testing::AssertionResult has_fields(const GstCaps* caps, const std::string& fields) {
  const std::string type = gst_structure_get_name(gst_caps_get_structure(caps, 0));
  const gst::Structure wanted(gst_structure_from_string((type + "," + fields).c_str(), nullptr));
  if (gst_structure_is_subset(gst_caps_get_structure(caps, 0), wanted.get()))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << caps_text(caps) << " lacks some of " << fields;
}

// Runs it to its end in a process of its own. No word of it may hold a space.
inline Outcome run_launch(const std::string& description) {
  std::istringstream words("timeout 60 gst-launch-1.0 " + description);
  return run_program({std::istream_iterator<std::string>(words), {}});
}

}  // namespace j2kcuda::test
