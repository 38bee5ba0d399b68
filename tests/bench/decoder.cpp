// bench-decoder FOLDER SECONDS REDUCE [PROPERTIES]: loops the folder's frames from ordinary memory
// through j2kcudadec to CUDAMemory.
#include <set>

#include "bench/timed_pipeline.h"
#include "cuda_bridge.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

class DecoderRun final : public TimedPipeline {
 public:
  DecoderRun(const std::vector<Blob>& frames, int reduce, const std::string& properties)
      : TimedPipeline("image/x-jpc",
                      concat(kDeviceDecoder, " reduce=", reduce, " ", properties, " ! ", kDeviceCaps)),
        frames_(frames),
        expectations_(frames, reduce) {}

 private:
  GstBuffer* make_input(uint64_t number) override { return wrap_frame(frames_[number % frames_.size()]); }

  // A pool's buffer still holds an earlier copy of the frame. So one that is to be checked is first
  // overwritten, and kept when it comes round again.
  bool receive(GstBuffer* buffer, uint64_t frame, bool check_is_due) override {
    if (spoiled_.erase(buffer) > 0) {
      kept_.emplace_back(frame, gst_buffer_ref(buffer));
      return false;
    }
    if (!check_is_due) return false;
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, static_cast<GstMapFlags>(GST_MAP_WRITE | gst::kMapCuda))) std::abort();
    check(cudaMemset(map.data, 0x55, map.size));
    check(cudaStreamSynchronize(nullptr));
    gst_buffer_unmap(buffer, &map);
    spoiled_.insert(buffer);
    return true;
  }

  void check_outputs(Figures& figures) override {
    const Mini<GstCaps> caps = output_caps();
    figures.setting = gst::string_field(gst_caps_get_structure(caps.get(), 0), "format");
    for (const auto& [frame, buffer] : kept_)
      figures.compare(test::read_frame(buffer.get(), caps.get()), expectations_.of(frame));
  }

  const std::vector<Blob>& frames_;
  Expectations expectations_;
  std::set<GstBuffer*> spoiled_;
  std::vector<std::pair<uint64_t, Mini<GstBuffer>>> kept_;
};

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc < 4) throw std::runtime_error("usage: bench-decoder FOLDER SECONDS REDUCE [PROPERTIES]");
    gst_init(nullptr, nullptr);
    const std::vector<Blob> frames = read_frames(argv[1]);
    Figures figures{.device_mebibytes = -device_mebibytes_in_use()};
    DecoderRun(frames, std::stoi(argv[3]), argc > 4 ? argv[4] : "").measure(std::stod(argv[2]), figures);
    figures.print();
    return 0;
  });
}
