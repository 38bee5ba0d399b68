// An appsrc, one of our elements and a sink, with the frames counted.
#pragma once

#include <atomic>
#include <thread>

#include "bench/measuring.h"
#include "support/video.h"

namespace j2kcuda::bench {

using gst::Mini;
using gst::Object;

class TimedPipeline {
 public:
  // Any error ends the program.
  TimedPipeline(const std::string& input_caps, const std::string& elements) {
    const std::string description =
        "appsrc name=source format=time block=true max-bytes=0 max-buffers=256 caps=\"" + input_caps +
        "\" ! " + elements + " ! fakesink name=sink sync=false async=false enable-last-sample=false";
    GError* error = nullptr;
    pipeline_.reset(gst_parse_launch(description.c_str(), &error));
    if (error != nullptr) throw std::runtime_error(error->message);
    source_ = element("source");
    pad_.reset(gst_element_get_static_pad(element("sink").get(), "sink"));
    gst_pad_add_probe(pad_.get(), GST_PAD_PROBE_TYPE_BUFFER, on_buffer, this, nullptr);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline_.get()), on_message, nullptr, nullptr);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }
  TimedPipeline(const TimedPipeline&) = delete;
  TimedPipeline& operator=(const TimedPipeline&) = delete;
  virtual ~TimedPipeline() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  void measure(double seconds, Figures& figures) {
    constexpr double kWarmUpSeconds = 1.5;
    constexpr int kChecks = 6;
    std::jthread feeder([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) push();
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
    figures.measure_latency([&](int) {
      push();
      drain();
    });
  }

 protected:
  virtual GstBuffer* make_input(uint64_t frame) = 0;
  // Returns whether it has taken a due check in hand.
  virtual bool receive(GstBuffer* buffer, uint64_t frame, bool check_is_due) = 0;
  virtual void check_outputs(Figures& figures) = 0;

  static GstBuffer* wrap_frame(const Blob& frame) {
    return gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, const_cast<uint8_t*>(frame.data()),
                                       frame.size(), 0, frame.size(), nullptr, nullptr);
  }

  Object<GstElement> element(const char* name) {
    return Object<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }
  Mini<GstCaps> output_caps() { return Mini<GstCaps>(gst_pad_get_current_caps(pad_.get())); }

 private:
  static GstBusSyncReply on_message(GstBus*, GstMessage* message, gpointer) {
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR) return GST_BUS_DROP;
    GError* error = nullptr;
    gst_message_parse_error(message, &error, nullptr);
    std::cerr << error->message << "\n";
    std::_Exit(1);
  }

  static GstPadProbeReturn on_buffer(GstPad*, GstPadProbeInfo* info, gpointer data) {
    TimedPipeline& self = *static_cast<TimedPipeline*>(data);
    if (self.receive(GST_PAD_PROBE_INFO_BUFFER(info), self.done_, self.checks_due_ > 0)) --self.checks_due_;
    ++self.done_;
    self.done_.notify_all();
    return GST_PAD_PROBE_OK;
  }

  void push() { gst_app_src_push_buffer(GST_APP_SRC(source_.get()), make_input(pushed_++)); }

  void drain() const {
    while (done_ < pushed_) std::this_thread::yield();
  }

  Object<GstElement> pipeline_;
  Object<GstElement> source_;
  Object<GstPad> pad_;
  uint64_t pushed_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<int> checks_due_ = 0;
};

}  // namespace j2kcuda::bench
