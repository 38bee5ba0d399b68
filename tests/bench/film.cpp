// bench-film FRAMES SOURCE: decodes the pictures that SOURCE, the start of a gst-launch pipeline, gives. They
// must be those of the folder FRAMES, over and over. As in bench-decoder, the rate leaves out the first
// second.
#include <utility>

#include "bench/pipelines.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

constexpr size_t kReels = 12;  // As bench-packages writes them.

struct Arrivals {
  size_t reel_frames;
  std::optional<Moment> warm;
  size_t cold_frames = 0;
  std::vector<double> times;
  std::vector<std::pair<size_t, Mini<GstBuffer>>> kept;  // The frames at two changes of reel.
};

GstPadProbeReturn note_frame(GstPad*, GstPadProbeInfo* info, gpointer data) {
  Arrivals& arrivals = *static_cast<Arrivals*>(data);
  const size_t frame = arrivals.times.size();
  arrivals.times.push_back(wall_seconds());
  if (!arrivals.warm && arrivals.times.back() > arrivals.times.front() + 1) {
    arrivals.warm.emplace();
    arrivals.cold_frames = frame + 1;
  }
  if (frame + 1 == 5 * arrivals.reel_frames || frame == 17 * arrivals.reel_frames)
    arrivals.kept.emplace_back(frame, gst_buffer_ref(GST_PAD_PROBE_INFO_BUFFER(info)));
  return GST_PAD_PROBE_OK;
}

// Frames leave in bursts, so the time of a stretch of them is taken. Returns the median of those that start
// at `offset` in each reel but the first.
double stretch_ms(const Arrivals& arrivals, ptrdiff_t offset) {
  const size_t length = arrivals.reel_frames / 2;
  std::vector<double> times;
  for (size_t at = arrivals.reel_frames + offset; at + length < arrivals.times.size();
       at += arrivals.reel_frames)
    times.push_back(1000 * (arrivals.times[at + length] - arrivals.times[at]));
  std::ranges::sort(times);
  return times.at(times.size() / 2);
}

int run(const std::filesystem::path& frames, const std::string& source) {
  const std::vector<std::filesystem::path> paths = list_frames(frames);
  Arrivals arrivals{paths.size() / kReels};
  const Object<GstElement> pipeline = start_pipeline(
      concat(source, " ! ", kDeviceDecoder, " ! ", kDeviceCaps,
             " ! fakesink name=sink sync=false async=false enable-last-sample=false"),
      [&](const Object<GstElement>& made) {
        gst_pad_add_probe(
            Object<GstPad>(gst_element_get_static_pad(element_of(made, "sink").get(), "sink")).get(),
            GST_PAD_PROBE_TYPE_BUFFER, note_frame, &arrivals, nullptr);
      });
  gst_message_unref(gst_bus_timed_pop(GST_ELEMENT_BUS(pipeline.get()), GST_CLOCK_TIME_NONE));
  if (!arrivals.warm) throw std::runtime_error("it ended within a second");
  Figures figures;
  figures.set_rate(arrivals.times.size() - arrivals.cold_frames, *arrivals.warm, {});
  const Object<GstPad> pad(gst_element_get_static_pad(element_of(pipeline, "sink").get(), "sink"));
  for (const auto& [frame, buffer] : std::exchange(arrivals.kept, {})) {
    figures.compare(test::read_frame(buffer.get(), Mini<GstCaps>(gst_pad_get_current_caps(pad.get())).get()),
                    test::oracle_decode(test::read_file(paths[frame % (kReels * arrivals.reel_frames)])));
  }
  const auto quarter = static_cast<ptrdiff_t>(arrivals.reel_frames / 4);
  std::cout << R"({"fps": )" << figures.frames_per_second << R"(, "whole_fps": )"
            << static_cast<double>(arrivals.times.size() - 1) /
                   (arrivals.times.back() - arrivals.times.front())
            << R"(, "cores": )" << figures.cores << R"(, "frames": )" << arrivals.times.size()
            << R"(, "checked": )" << figures.checked << R"(, "peak_error": )" << figures.peak_error
            << R"(, "across_reels_ms": )" << stretch_ms(arrivals, -quarter) << R"(, "within_reels_ms": )"
            << stretch_ms(arrivals, quarter) << "}\n";
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  return j2kcuda::bench::report_failure([&] {
    if (argc != 3) throw std::runtime_error("usage: bench-film FRAMES SOURCE");
    gst_init(nullptr, nullptr);
    return j2kcuda::bench::run(argv[1], argv[2]);
  });
}
