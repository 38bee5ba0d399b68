// bench-live FOLDER SECONDS CHANNELS: feeds so many live pipelines 50 frames a second, all at the same
// instants, as locked sources would. A frame is late if it is not out when its channel's next one goes in.
#include <deque>

#include "bench/pipelines.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

constexpr int kRate = 50;
constexpr size_t kWarmUpFrames = 2 * kRate;

struct Channel {
  Channel(size_t frames, bool is_checked)
      : pipeline(start_pipeline(
            concat("appsrc name=source is-live=true format=time caps=image/x-jpc,framerate=", kRate, "/1 ! ",
                   kDeviceDecoder, " ! ", kDeviceCaps,
                   " ! fakesink name=sink sync=false async=false enable-last-sample=false"))),
        source(element_of(pipeline, "source")),
        pad(gst_element_get_static_pad(element_of(pipeline, "sink").get(), "sink")),
        keeps_last(is_checked),
        arrivals(frames, HUGE_VAL) {
    gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, on_buffer, this, nullptr);
  }

  static GstPadProbeReturn on_buffer(GstPad*, GstPadProbeInfo* info, gpointer data) {
    Channel& self = *static_cast<Channel*>(data);
    GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
    const size_t frame = GST_BUFFER_PTS(buffer) / (GST_SECOND / kRate);
    self.arrivals.at(frame) = wall_seconds();
    if (self.keeps_last && frame + 1 == self.arrivals.size()) self.last.reset(gst_buffer_ref(buffer));
    return GST_PAD_PROBE_OK;
  }

  Object<GstElement> pipeline;
  Object<GstElement> source;
  Object<GstPad> pad;
  bool keeps_last;
  std::vector<double> arrivals;
  Mini<GstBuffer> last;
};

int run(const std::vector<Blob>& frames, double seconds, size_t count) {
  const double idle_memory = device_mebibytes_in_use();
  const size_t length = kWarmUpFrames + static_cast<size_t>(seconds * kRate);
  std::deque<Channel> channels;
  for (size_t c = 0; c < count; ++c) channels.emplace_back(length, c == 0 || c + 1 == count);
  const double start = wall_seconds();
  const auto due = [&](size_t frame) { return start + static_cast<double>(frame) / kRate; };
  Moment begin;
  double slowest_feed = 0;  // From an instant until its last frame has gone in.
  for (size_t frame = 0; frame < length; ++frame) {
    if (frame == kWarmUpFrames) begin = {};
    sleep_for(due(frame) - wall_seconds());
    for (size_t c = 0; c < count; ++c) {
      GstBuffer* buffer = wrap_frame(frames[(frame + c) % frames.size()]);
      GST_BUFFER_PTS(buffer) = frame * (GST_SECOND / kRate);
      gst_app_src_push_buffer(GST_APP_SRC(channels[c].source.get()), buffer);
    }
    if (frame >= kWarmUpFrames) slowest_feed = std::max(slowest_feed, wall_seconds() - due(frame));
  }
  sleep_for(due(length) - wall_seconds());  // Or the last frames would compete with the pipelines' ending.
  Figures figures;
  figures.set_rate((length - kWarmUpFrames) * count, begin, {});
  for (Channel& channel : channels) gst_app_src_end_of_stream(GST_APP_SRC(channel.source.get()));
  std::vector<double> delays;
  for (size_t c = 0; c < count; ++c) {
    Channel& channel = channels[c];
    gst_message_unref(gst_bus_timed_pop(GST_ELEMENT_BUS(channel.pipeline.get()), GST_CLOCK_TIME_NONE));
    for (size_t frame = kWarmUpFrames; frame < length; ++frame)
      delays.push_back(std::min(1000 * (channel.arrivals[frame] - due(frame)), 1e9));
    if (!channel.last) continue;
    const Mini<GstCaps> caps(gst_pad_get_current_caps(channel.pad.get()));
    figures.compare(test::read_frame(channel.last.get(), caps.get()),
                    test::oracle_decode(frames[(length - 1 + c) % frames.size()]));
  }
  std::ranges::sort(delays);
  std::cout << R"({"frames": )" << delays.size() << R"(, "late": )"
            << delays.end() - std::ranges::upper_bound(delays, 1000.0 / kRate) << R"(, "median_ms": )"
            << delays[delays.size() / 2] << R"(, "p99_ms": )" << delays[delays.size() * 99 / 100]
            << R"(, "worst_ms": )" << delays.back() << R"(, "slowest_feed_ms": )" << 1000 * slowest_feed
            << R"(, "cores": )" << figures.cores << R"(, "device_mib": )"
            << device_mebibytes_in_use() - idle_memory << R"(, "checked": )" << figures.checked
            << R"(, "peak_error": )" << figures.peak_error << "}\n";
  for (Channel& channel : channels) gst_element_set_state(channel.pipeline.get(), GST_STATE_NULL);
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc != 4) throw std::runtime_error("usage: bench-live FOLDER SECONDS CHANNELS");
    gst_init(nullptr, nullptr);
    return run(read_frames(argv[1]), std::stod(argv[2]), std::stoul(argv[3]));
  });
}
