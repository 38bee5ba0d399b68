// bench-encoder FOLDER SECONDS [PROPERTIES]: loops the pictures of the folder's frames from CUDAMemory
// through j2kcudaenc, with those frames' coder, levels and block size.
#include <map>

#include "bench/device_frames.h"
#include "bench/frames.h"
#include "bench/timed_pipeline.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

// The workload's pictures as our decoder gives them.
std::string coding_of(const CodingStyle& style) {
  return concat("coder=", (style.block_style & kHighThroughput) != 0 ? "ht" : "classic",
                " levels=", style.levels, " block-width=", 1 << style.block_width_log2,
                " block-height=", 1 << style.block_height_log2);
}

class EncoderRun final : public TimedPipeline {
 public:
  EncoderRun(const Pictures& pictures, std::vector<Mini<GstSample>> inputs, const std::string& properties)
      : TimedPipeline(gst::take_string(gst_caps_to_string(gst_sample_get_caps(inputs[0].get()))),
                      concat("j2kcudaenc name=encoder backend=cuda ", coding_of(pictures.layout->main_style),
                             " ", properties)),
        pictures_(pictures),
        inputs_(std::move(inputs)) {}

 private:
  GstBuffer* make_input(uint64_t frame) override {
    return gst_buffer_ref(gst_sample_get_buffer(inputs_[frame % inputs_.size()].get()));
  }

  // Keeps the first frames of the checked pictures that come after a check is due.
  bool receive(GstBuffer* buffer, uint64_t frame, bool check_is_due) override {
    most_bytes_ = std::max(most_bytes_, gst_buffer_get_size(buffer));
    const size_t picture = frame % pictures_.frames.size();
    if (!check_is_due || picture >= kCheckedFrames) return false;
    if (!kept_.contains(picture)) kept_.emplace(picture, gst_buffer_ref(buffer));
    return kept_.size() == std::min(pictures_.frames.size(), kCheckedFrames);
  }

  void check_outputs(Figures& figures) override {
    for (const auto& [picture, buffer] : kept_)
      figures.judge(test::bytes_of(buffer.get()), picture_of(pictures_.frames[picture]));
    figures.most_bytes = most_bytes_;
    const Object<GstElement> encoder = element("encoder");
    figures.setting =
        concat(100.0 * test::statistic(encoder.get(), "repeats") / test::statistic(encoder.get(), "frames"),
               " % repeats");
  }

  const Pictures& pictures_;
  std::vector<Mini<GstSample>> inputs_;
  std::map<size_t, Mini<GstBuffer>> kept_;
  size_t most_bytes_ = 0;
};

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc < 3) throw std::runtime_error("usage: bench-encoder FOLDER SECONDS [PROPERTIES]");
    gst_init(nullptr, nullptr);
    const Pictures pictures(argv[1]);
    EncoderRun run(pictures, decode_on_device(pictures), argc > 3 ? argv[3] : "");
    Figures figures{.device_mebibytes = -device_mebibytes_in_use()};
    run.measure(std::stod(argv[2]), figures);
    figures.print();
    return 0;
  });
}
