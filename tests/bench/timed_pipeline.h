// An appsrc, one of our elements and a sink, with the frames counted.
#pragma once

#include <atomic>
#include <thread>

#include "bench/pipelines.h"

namespace j2kcuda::bench {

class TimedPipeline {
 public:
  TimedPipeline(const std::string& input_caps, const std::string& elements)
      : pipeline_(start_pipeline(
            "appsrc name=source format=time block=true max-bytes=0 max-buffers=256 caps=\"" + input_caps +
            "\" ! " + elements + " ! fakesink name=sink sync=false async=false enable-last-sample=false")) {
    source_ = element("source");
    pad_.reset(gst_element_get_static_pad(element("sink").get(), "sink"));
    gst_pad_add_probe(pad_.get(), GST_PAD_PROBE_TYPE_BUFFER, on_buffer, this, nullptr);
  }
  TimedPipeline(const TimedPipeline&) = delete;
  TimedPipeline& operator=(const TimedPipeline&) = delete;
  virtual ~TimedPipeline() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  void measure(double seconds, Figures& figures) {
    constexpr double kWarmUpSeconds = 0.6;
    constexpr int kChecks = 3;
    std::jthread feeder([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) push_many();
    });
    done_.wait(0);
    sleep_for(kWarmUpSeconds);
    const uint64_t first = done_;
    const Moment begin;
    for (int i = 0; i < kChecks; ++i) {
      ++checks_due_;
      sleep_for(seconds / kChecks);
    }
    figures.set_rate(done_ - first, begin, {});
    figures.device_mebibytes += device_mebibytes_in_use();
    feeder = {};
    drain();
    checks_due_ = 0;
    check_outputs(figures);
    const Object<GstPad> entrance(gst_element_get_static_pad(source_.get(), "src"));
    gst_pad_add_probe(entrance.get(), GST_PAD_PROBE_TYPE_BUFFER, on_entrance, this, nullptr);
    figures.set_latency([&](int) {
      push();
      drain();
      return left_ - entered_;
    });
  }

 protected:
  virtual GstBuffer* make_input(uint64_t frame) = 0;
  // Returns whether it has taken a due check in hand.
  virtual bool receive(GstBuffer* buffer, uint64_t frame, bool check_is_due) = 0;
  virtual void check_outputs(Figures& figures) = 0;

  Object<GstElement> element(const char* name) { return element_of(pipeline_, name); }
  Mini<GstCaps> output_caps() { return Mini<GstCaps>(gst_pad_get_current_caps(pad_.get())); }

 private:
  static GstPadProbeReturn on_entrance(GstPad*, GstPadProbeInfo*, gpointer data) {
    static_cast<TimedPipeline*>(data)->entered_ = wall_seconds();
    return GST_PAD_PROBE_OK;
  }

  static GstPadProbeReturn on_buffer(GstPad*, GstPadProbeInfo* info, gpointer data) {
    TimedPipeline& self = *static_cast<TimedPipeline*>(data);
    self.left_ = wall_seconds();
    if (self.receive(GST_PAD_PROBE_INFO_BUFFER(info), self.done_, self.checks_due_ > 0)) --self.checks_due_;
    ++self.done_;
    self.done_.notify_all();
    return GST_PAD_PROBE_OK;
  }

  void push() { gst_app_src_push_buffer(GST_APP_SRC(source_.get()), make_input(pushed_++)); }

  // Otherwise the streaming thread would have to wake the feeder for each frame.
  void push_many() {
    GstBufferList* list = gst_buffer_list_new();
    for (int i = 0; i < 32; ++i) gst_buffer_list_add(list, make_input(pushed_++));
    gst_app_src_push_buffer_list(GST_APP_SRC(source_.get()), list);
  }

  void drain() const {
    while (done_ < pushed_) std::this_thread::yield();
  }

  Object<GstElement> pipeline_;
  Object<GstElement> source_;
  Object<GstPad> pad_;
  uint64_t pushed_ = 0;
  double entered_ = 0;
  double left_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<int> checks_due_ = 0;
};

}  // namespace j2kcuda::bench
