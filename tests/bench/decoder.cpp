// bench-decoder FOLDER SECONDS REDUCE [pinned|ordinary [PROPERTIES [CAPS]]]: loops the folder's frames
// through j2kcudadec to CUDAMemory, from the memory that it offers upstream or from ordinary memory. With no
// caps it gives raw planes.
#include <set>

#include "bench/pictures.h"
#include "bench/timed_pipeline.h"
#include "common/memory/cuda_bridge.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

class DecoderRun final : public TimedPipeline {
 public:
  DecoderRun(const std::vector<Blob>& frames, int reduce, bool is_pinned, const std::string& properties,
             const std::string& caps)
      : TimedPipeline("image/x-jpc", concat(kDeviceDecoder, " reduce=", reduce,
                                            caps.empty() ? " " : " xyz-output=auto ", properties, " ! ",
                                            caps.empty() ? kDeviceCaps : "capsfilter caps=\"" + caps + "\"")),
        frames_(frames),
        properties_(properties),
        is_raw_(caps.empty()),
        expectations_(frames, reduce) {
    const Mini<GstQuery> query(gst_query_new_allocation(nullptr, FALSE));
    gst_pad_peer_query(Object<GstPad>(gst_element_get_static_pad(element("source").get(), "src")).get(),
                       query.get());
    GstAllocator* offered = nullptr;
    if (is_pinned) gst_query_parse_nth_allocation_param(query.get(), 0, &offered, nullptr);
    const Object<GstAllocator> allocator(offered);
    for (const Blob& frame : frames) {
      inputs_.emplace_back(gst_buffer_new_allocate(offered, frame.size(), nullptr));
      gst_buffer_fill(inputs_.back().get(), 0, frame.data(), frame.size());
    }
  }

 private:
  GstBuffer* make_input(uint64_t number) override {
    return gst_buffer_copy(inputs_[number % inputs_.size()].get());
  }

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
    for (const auto& [frame, buffer] : kept_) {
      const Image image = test::read_frame(buffer.get(), caps.get());
      if (is_raw_) {
        figures.compare(image, expectations_.of(frame));
        continue;
      }
      // The reference is slow, so one frame must do.
      figures.peak_error = picture_error(image, caps.get(), frames_[frame % frames_.size()], properties_);
      figures.checked = 1;
      return;
    }
  }

  const std::vector<Blob>& frames_;
  const std::string properties_;
  const bool is_raw_;
  std::vector<Mini<GstBuffer>> inputs_;
  Expectations expectations_;
  std::set<GstBuffer*> spoiled_;
  std::vector<std::pair<uint64_t, Mini<GstBuffer>>> kept_;
};

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc < 4)
      throw std::runtime_error(
          "usage: bench-decoder FOLDER SECONDS REDUCE [pinned|ordinary [PROPERTIES [CAPS]]]");
    gst_init(nullptr, nullptr);
    const std::vector<Blob> frames = read_frames(argv[1]);
    Figures figures{.device_mebibytes = -device_mebibytes_in_use()};
    DecoderRun(frames, std::stoi(argv[3]), argc < 5 || std::string_view(argv[4]) == "pinned",
               argc > 5 ? argv[5] : "", argc > 6 ? argv[6] : "")
        .measure(std::stod(argv[2]), figures);
    figures.print();
    return 0;
  });
}
