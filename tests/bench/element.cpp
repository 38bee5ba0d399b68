// bench-element FOLDER SECONDS REDUCE [PROPERTIES]: loops the folder's frames from ordinary memory
// through j2kcudadec to CUDAMemory.
#include <atomic>
#include <set>
#include <thread>

#include "bench/measuring.h"
#include "cuda_bridge.h"
#include "runtime/error.h"
#include "support/video.h"

namespace j2kcuda::bench {
namespace {

using gst::Mini;
using gst::Object;

constexpr double kWarmUpSeconds = 1.5;
constexpr int kChecks = 6;

class Run {
 public:
  Run(const std::vector<Blob>& frames, const std::string& properties) : frames_(frames) {
    const std::string description = concat(
        "appsrc name=source caps=image/x-jpc format=time block=true max-bytes=0 max-buffers=256 ! "
        "j2kcudadec name=decoder backend=cuda xyz-output=raw max-errors=0 ",
        properties,
        " ! capsfilter caps=\"video/x-raw(memory:CUDAMemory); "
        "video/x-raw(memory:CUDAMemory),j2k-components={rgb,xyz,gray}\" ! "
        "fakesink name=sink sync=false async=false enable-last-sample=false");
    GError* error = nullptr;
    pipeline_.reset(gst_parse_launch(description.c_str(), &error));
    if (error != nullptr) throw std::runtime_error(error->message);
    source_.reset(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "source"));
    const Object<GstElement> sink(gst_bin_get_by_name(GST_BIN(pipeline_.get()), "sink"));
    pad_.reset(gst_element_get_static_pad(sink.get(), "sink"));
    gst_pad_add_probe(pad_.get(), GST_PAD_PROBE_TYPE_BUFFER, on_buffer, this, nullptr);
    const Object<GstBus> bus(gst_element_get_bus(pipeline_.get()));
    gst_bus_set_sync_handler(bus.get(), on_message, nullptr, nullptr);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  void measure_throughput(double seconds, Figures& figures) {
    std::jthread feeder([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) push();
    });
    done_.wait(0);
    sleep_for(kWarmUpSeconds);
    const uint64_t first = done_;
    const Moment begin;
    for (int i = 0; i < kChecks; ++i) {
      ++to_spoil_;
      sleep_for(seconds / kChecks);
    }
    figures.set_rate(done_ - first, begin, {});
    figures.device_mebibytes += device_mebibytes_in_use();
    feeder = {};
    drain();
  }

  void decode_one() {
    push();
    drain();
  }

  void check_outputs(Expectations& expectations, Figures& figures) {
    const Mini<GstCaps> caps(gst_pad_get_current_caps(pad_.get()));
    figures.setting = gst::string_field(gst_caps_get_structure(caps.get(), 0), "format");
    for (const auto& [frame, buffer] : kept_)
      figures.compare(test::read_frame(buffer.get(), caps.get()), expectations.of(frame));
  }

 private:
  static void sleep_for(double seconds) {
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  }

  static GstBusSyncReply on_message(GstBus*, GstMessage* message, gpointer) {
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR) return GST_BUS_DROP;
    GError* error = nullptr;
    gst_message_parse_error(message, &error, nullptr);
    std::cerr << error->message << "\n";
    std::_Exit(1);
  }

  static GstPadProbeReturn on_buffer(GstPad*, GstPadProbeInfo* info, gpointer data) {
    static_cast<Run*>(data)->receive(GST_PAD_PROBE_INFO_BUFFER(info));
    return GST_PAD_PROBE_OK;
  }

  // A pool's buffer still holds an earlier copy of the frame. So one that is to be checked is first
  // overwritten, and kept when it comes round again.
  void receive(GstBuffer* buffer) {
    if (spoiled_.erase(buffer) > 0) {
      kept_.emplace_back(done_.load(), gst_buffer_ref(buffer));
    } else if (to_spoil_ > 0) {
      GstMapInfo map;
      if (!gst_buffer_map(buffer, &map, static_cast<GstMapFlags>(GST_MAP_WRITE | gst::kMapCuda)))
        std::abort();
      check(cudaMemset(map.data, 0x55, map.size));
      check(cudaStreamSynchronize(nullptr));
      gst_buffer_unmap(buffer, &map);
      spoiled_.insert(buffer);
      --to_spoil_;
    }
    ++done_;
    done_.notify_all();
  }

  void push() {
    const Blob& frame = frames_[pushed_++ % frames_.size()];
    gst_app_src_push_buffer(
        GST_APP_SRC(source_.get()),
        gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, const_cast<uint8_t*>(frame.data()),
                                    frame.size(), 0, frame.size(), nullptr, nullptr));
  }

  void drain() const {
    while (done_ < pushed_) std::this_thread::yield();
  }

  const std::vector<Blob>& frames_;
  Object<GstElement> pipeline_;
  Object<GstElement> source_;
  Object<GstPad> pad_;
  uint64_t pushed_ = 0;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<int> to_spoil_ = 0;
  std::set<GstBuffer*> spoiled_;
  std::vector<std::pair<uint64_t, Mini<GstBuffer>>> kept_;
};

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc < 4) throw std::runtime_error("usage: bench-element FOLDER SECONDS REDUCE [PROPERTIES]");
    gst_init(nullptr, nullptr);
    const std::vector<Blob> frames = read_frames(argv[1]);
    Expectations expectations(frames, std::stoi(argv[3]));
    Figures figures{.device_mebibytes = -device_mebibytes_in_use()};
    Run run(frames, j2kcuda::concat("reduce=", argv[3], " ", argc > 4 ? argv[4] : ""));
    run.measure_throughput(std::stod(argv[2]), figures);
    run.check_outputs(expectations, figures);
    figures.measure_latency([&](int) { run.decode_one(); });
    figures.print();
    return 0;
  });
}
