// bench-pipeline DESCRIPTION: runs a gst-launch pipeline to its end, and counts the frames of the elements
// named dec0, dec1 and so on. The rate is from the first frame on; the time to that includes starting CUDA.
#include "bench/pipelines.h"

namespace j2kcuda::bench {
namespace {

uint64_t frames_of(const Object<GstElement>& pipeline) {
  uint64_t frames = 0;
  for (int i = 0; const Object<GstElement> decoder = element_of(pipeline, "dec" + std::to_string(i)); ++i)
    frames += test::statistic(decoder.get(), "frames");
  return frames;
}

int run(const std::string& description) {
  const Moment launched;
  const double idle_memory = device_mebibytes_in_use();
  const Moment has_context;
  const Object<GstElement> pipeline = start_pipeline(description);
  while (frames_of(pipeline) == 0) sleep_for(0.0002);
  const Moment begin;
  const uint64_t first = frames_of(pipeline);
  gst_message_unref(gst_bus_timed_pop(GST_ELEMENT_BUS(pipeline.get()), GST_CLOCK_TIME_NONE));
  Figures figures;
  figures.set_rate(frames_of(pipeline) - first, begin, {});
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << R"({"fps": )" << figures.frames_per_second << R"(, "cores": )" << figures.cores
            << R"(, "frames": )" << frames_of(pipeline) << R"(, "context_ms": )"
            << 1000 * (has_context.wall - launched.wall) << R"(, "first_ms": )"
            << 1000 * (begin.wall - has_context.wall) << R"(, "device_mib": )"
            << device_mebibytes_in_use() - idle_memory << R"(, "host_mib": )" << usage.ru_maxrss / 1024
            << "}\n";
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return 0;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  return j2kcuda::bench::report_failure([&] {
    if (argc != 2) throw std::runtime_error("usage: bench-pipeline DESCRIPTION");
    gst_init(nullptr, nullptr);
    return j2kcuda::bench::run(argv[1]);
  });
}
