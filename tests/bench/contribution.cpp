// bench-contribution FOLDER SECONDS CAPS ENCODER PACKER UNPACKER: sends live video over UDP on loopback, and
// times each frame from the encoder's input to the decoder's output. CAPS are fields for the raw frames, such
// as their rate, and ENCODER the encoder's properties. A frame is late if it is lost or damaged, or takes
// longer than the two periods that the encoder and the decoder declare. The status is 3 if one is, or if the
// 99th percentile is not under a period and 10 ms.
#include <sys/socket.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "bench/device_frames.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

constexpr double kWarmUpSeconds = 1.5;

// udpsrc warns if it is given less than it asks for.
int socket_buffer_bytes() {
  int bytes = 32 << 20;
  socklen_t size = sizeof bytes;
  const int handle = socket(AF_INET, SOCK_DGRAM, 0);
  if (setsockopt(handle, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, size) != 0)
    setsockopt(handle, SOL_SOCKET, SO_RCVBUF, &bytes, size);
  getsockopt(handle, SOL_SOCKET, SO_RCVBUF, &bytes, &size);
  close(handle);
  return bytes / 2;  // Linux reports twice what it has granted.
}

// Another buffer over the same memory, with its strides.
GstBuffer* share(GstBuffer* frame) {
  GstBuffer* buffer = gst_buffer_new();
  for (guint i = 0; i < gst_buffer_n_memory(frame); ++i)
    gst_buffer_append_memory(buffer, gst_buffer_get_memory(frame, i));
  if (GstVideoMeta* meta = gst_buffer_get_video_meta(frame))
    gst_buffer_add_video_meta_full(buffer, meta->flags, meta->format, meta->width, meta->height,
                                   meta->n_planes, meta->offset, meta->stride);
  return buffer;
}

// Follows the frames through both pipelines. On the link a frame is known by its size and its last bytes.
class Journal {
 public:
  struct Times {
    double entered = 0;
    double encoded = 0;
    double received = 0;
    double decoded = HUGE_VAL;
    size_t bytes = 0;
  };

  explicit Journal(size_t frames) : times(frames) {}

  template <void (Journal::*kNote)(GstBuffer*)>
  void watch(const Object<GstElement>& pipeline, const char* element, const char* pad) {
    const auto probe = [](GstPad*, GstPadProbeInfo* info, gpointer data) {
      Journal& self = *static_cast<Journal*>(data);
      const std::lock_guard lock(self.mutex_);
      (self.*kNote)(GST_PAD_PROBE_INFO_BUFFER(info));
      return GST_PAD_PROBE_OK;
    };
    const Object<GstPad> watched(gst_element_get_static_pad(element_of(pipeline, element).get(), pad));
    gst_pad_add_probe(watched.get(), GST_PAD_PROBE_TYPE_BUFFER, probe, this, nullptr);
  }

  void encoded(GstBuffer* frame) {
    times.at(encoded_).encoded = wall_seconds();
    times[encoded_].bytes = gst_buffer_get_size(frame);
    on_link_[mark_of(frame)] = encoded_++;
  }

  void received(GstBuffer* frame) {
    const auto found = on_link_.find(mark_of(frame));
    if (found == on_link_.end()) return;
    times[found->second].received = wall_seconds();
    in_decoder_[GST_BUFFER_PTS(frame)] = found->second;
  }

  void decoded(GstBuffer* frame) {
    const auto found = in_decoder_.find(GST_BUFFER_PTS(frame));
    if (found != in_decoder_.end() && !GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED))
      times[found->second].decoded = wall_seconds();
  }

  std::vector<Times> times;

 private:
  using Mark = std::pair<size_t, std::array<uint8_t, 64>>;

  static Mark mark_of(GstBuffer* frame) {
    Mark mark{gst_buffer_get_size(frame), {}};
    gst_buffer_extract(frame, mark.first - std::min(mark.first, mark.second.size()), mark.second.data(),
                       mark.second.size());
    return mark;
  }

  std::mutex mutex_;
  size_t encoded_ = 0;
  std::map<Mark, size_t> on_link_;
  std::map<GstClockTime, size_t> in_decoder_;
};

// Returns whether the targets are met.
bool report(std::span<const Journal::Times> times, double period, int socket_bytes) {
  using Times = Journal::Times;
  const auto milliseconds = [&](double Times::* from, double Times::* to) {
    std::vector<double> all;
    for (const Times& each : times)
      all.push_back(each.decoded == HUGE_VAL ? 1e9 : 1000 * (each.*to - each.*from));
    std::ranges::sort(all);
    return all;
  };
  const auto spread = [](const std::vector<double>& all) {
    return concat("[", all[all.size() / 2], ", ", all[all.size() * 99 / 100], ", ", all.back(), "]");
  };
  const std::vector<double> whole = milliseconds(&Times::entered, &Times::decoded);
  const auto late = whole.end() - std::ranges::upper_bound(whole, 2000 * period);
  double bytes = 0;
  for (const Times& each : times) bytes += static_cast<double>(each.bytes);
  const double target = 1000 * period + 10;
  std::cout << R"({"frames": )" << times.size() << R"(, "late": )" << late << R"(, "lost_or_damaged": )"
            << std::ranges::count(whole, 1e9) << R"(, "mbit_s": )"
            << 8e-6 * bytes / (period * static_cast<double>(times.size())) << R"(, "target_ms": )" << target
            << R"(, "median_p99_worst_ms": )" << spread(whole) << R"(, "encoder": )"
            << spread(milliseconds(&Times::entered, &Times::encoded)) << R"(, "link": )"
            << spread(milliseconds(&Times::encoded, &Times::received)) << R"(, "decoder": )"
            << spread(milliseconds(&Times::received, &Times::decoded)) << R"(, "socket_bytes": )"
            << socket_bytes << "}\n";
  return late == 0 && whole[whole.size() * 99 / 100] < target;
}

int run(const std::array<const char*, 6>& arguments) {
  const auto [folder, seconds, fields, encoder, packer, unpacker] = arguments;
  const std::vector<Mini<GstSample>> inputs = decode_on_device(Pictures(folder));
  // Of two fields with one name, the later holds.
  const Mini<GstCaps> caps(gst_caps_from_string(
      concat(gst::caps_text(gst_sample_get_caps(inputs[0].get())), ",", fields).c_str()));
  GstVideoInfo info;
  if (!caps || !gst_video_info_from_caps(&info, caps.get()))
    throw std::runtime_error("the caps cannot be read");
  const double period = static_cast<double>(info.fps_d) / info.fps_n;
  const auto warm_up = static_cast<size_t>(kWarmUpSeconds / period);
  Journal journal(warm_up + static_cast<size_t>(std::stod(seconds) / period));

  // No queue: waking a thread for each packet costs more than the packet. The socket is the buffer.
  const int socket_bytes = socket_buffer_bytes();
  const Object<GstElement> receiver =
      start_pipeline(concat("udpsrc name=socket address=127.0.0.1 port=0 reuse=false "
                            "retrieve-sender-address=false mtu=9000 buffer-size=",
                            socket_bytes, " ! ", unpacker, " ! j2kcudadec name=decoder backend=cuda ! ",
                            kDeviceCaps, " ! fakesink sync=false async=false enable-last-sample=false"),
                     [&](const Object<GstElement>& pipeline) {
                       // A damaged frame is counted, and its warning must not end the run.
                       gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline.get()), nullptr, nullptr, nullptr);
                       journal.watch<&Journal::received>(pipeline, "decoder", "sink");
                       journal.watch<&Journal::decoded>(pipeline, "decoder", "src");
                     });
  int port = 0;
  g_object_get(element_of(receiver, "socket").get(), "port", &port, nullptr);
  const Object<GstElement> sender = start_pipeline(
      concat(
          "appsrc name=source is-live=true format=time max-bytes=0 ! j2kcudaenc name=encoder backend=cuda ",
          encoder, " ! ", packer,
          " ! udpsink host=127.0.0.1 sync=false async=false enable-last-sample=false port=", port),
      [&](const Object<GstElement>& pipeline) {
        gst_app_src_set_caps(GST_APP_SRC(element_of(pipeline, "source").get()), caps.get());
        journal.watch<&Journal::encoded>(pipeline, "encoder", "src");
      });

  const Object<GstElement> source = element_of(sender, "source");
  const double start = wall_seconds();
  for (size_t frame = 0; frame < journal.times.size(); ++frame) {
    GstBuffer* buffer = share(gst_sample_get_buffer(inputs[frame % inputs.size()].get()));
    GST_BUFFER_PTS(buffer) = gst_util_uint64_scale(frame, GST_SECOND * info.fps_d, info.fps_n);
    sleep_for(start + period * static_cast<double>(frame) - wall_seconds());
    journal.times[frame].entered = wall_seconds();
    gst_app_src_push_buffer(GST_APP_SRC(source.get()), buffer);
  }
  sleep_for(0.3);
  if (const Mini<GstMessage> error{gst_bus_pop_filtered(GST_ELEMENT_BUS(receiver.get()), GST_MESSAGE_ERROR)})
    std::cerr << gst::take_string(gst_structure_to_string(gst_message_get_structure(error.get()))) << "\n";
  for (const Object<GstElement>* pipeline : {&sender, &receiver})
    gst_element_set_state(pipeline->get(), GST_STATE_NULL);
  return report(std::span(journal.times).subspan(warm_up), period, socket_bytes) ? 0 : 3;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc != 7)
      throw std::runtime_error("usage: bench-contribution FOLDER SECONDS CAPS ENCODER PACKER UNPACKER");
    gst_init(nullptr, nullptr);
    return run({argv[1], argv[2], argv[3], argv[4], argv[5], argv[6]});
  });
}
