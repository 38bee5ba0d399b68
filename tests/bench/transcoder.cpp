// bench-transcoder FOLDER SECONDS: loops the folder's JPEG 2000 or JPEG frames through j2kcudatranscode to
// HT, from ordinary memory to ordinary memory. bench-transcoder FOLDER SECONDS entropy: times only the
// reading of JPEG coefficients, on as many threads.
#include "bench/frames.h"
#include "bench/timed_pipeline.h"
#include "engine/engine.h"
#include "runtime/error.h"
#include "stages/transform/dct.h"

namespace j2kcuda::bench {
namespace {

class TranscoderRun final : public TimedPipeline {
 public:
  explicit TranscoderRun(const std::vector<Blob>& frames)
      : TimedPipeline(is_jpeg(frames[0]) ? "image/jpeg,parsed=true" : "image/x-jpc,parsed=true",
                      "j2kcudatranscode backend=cuda"),
        frames_(frames) {}

 private:
  GstBuffer* make_input(uint64_t number) override { return wrap_frame(frames_[number % frames_.size()]); }

  bool receive(GstBuffer* buffer, uint64_t frame, bool check_is_due) override {
    if (check_is_due) kept_.emplace_back(frame % frames_.size(), test::bytes_of(buffer));
    return check_is_due;
  }

  // OpenJPEG is slow, so results that are the same are decoded once.
  void check_outputs(Figures& figures) override {
    figures.setting = concat(available_cores(), " cores");
    std::ranges::sort(kept_);
    kept_.erase(std::unique(kept_.begin(), kept_.end()), kept_.end());
    for (const auto& [frame, bytes] : kept_) {
      if ((HeaderReader().read(bytes).layout->main_style.block_style & kHighThroughput) == 0)
        throw std::runtime_error("a result is not HT");
      figures.judge(bytes, picture_of(frames_[frame]));
    }
  }

  const std::vector<Blob>& frames_;
  std::vector<std::pair<size_t, Blob>> kept_;
};

Figures time_entropy_decoding(const Blob& jpeg, double seconds) {
  const int count = Engine::shared(primary_context(0))->workers().threads();
  DctTables tables = plan_dct(read_jpeg_header(jpeg).shape);
  std::vector<Blob> workspaces(count, Blob(place_dct_samples(tables, 0)));
  std::atomic<uint64_t> done = 0;
  Figures figures{.setting = concat(count, " threads")};
  {
    std::vector<std::jthread> threads;
    for (Blob& memory : workspaces) {
      threads.emplace_back([&](const std::stop_token& stop) {
        dct_tables(Workspace(memory.data())) = tables;
        for (; !stop.stop_requested(); ++done) read_jpeg_coefficients(jpeg, Workspace(memory.data()));
      });
    }
    sleep_for(seconds / 4);
    const uint64_t first = done;
    const Moment begin;
    sleep_for(seconds);
    figures.set_rate(done - first, begin, {});
  }
  const Workspace frame(workspaces[0].data());
  figures.measure_latency([&](int) { read_jpeg_coefficients(jpeg, frame); });
  inverse_dct_on_host(frame);
  const Image expected = picture_of(jpeg);
  Image planes = expected;
  for (size_t c = 0; c < planes.size(); ++c) {
    const DctPlane& plane = tables.planes[c];
    for (int i = 0; i < plane.width * plane.height; ++i)
      planes[c].samples[i] =
          frame.at<uint8_t>(plane.samples)[i / plane.width * plane.pitch + i % plane.width];
  }
  figures.compare(planes, expected);
  return figures;
}

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc < 3) throw std::runtime_error("usage: bench-transcoder FOLDER SECONDS [entropy]");
    gst_init(nullptr, nullptr);
    const std::vector<Blob> frames = read_frames(argv[1]);
    Figures figures{.device_mebibytes = -device_mebibytes_in_use()};
    if (argc > 3) {
      figures = time_entropy_decoding(frames[0], std::stod(argv[2]));
    } else {
      TranscoderRun(frames).measure(std::stod(argv[2]), figures);
    }
    figures.print();
    return 0;
  });
}
