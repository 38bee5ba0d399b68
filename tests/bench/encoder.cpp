// bench-encoder FOLDER SECONDS [PROPERTIES]: loops the pictures of the folder's frames from CUDAMemory
// through j2kcudaenc, with those frames' coder, levels and block size.
#define GST_USE_UNSTABLE_API
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudautils.h>

#include <map>

#include "bench/frames.h"
#include "bench/timed_pipeline.h"
#include "runtime/error.h"

namespace j2kcuda::bench {
namespace {

// Deep RGB travels as it would from our decoder.
std::string caps_for(const Pictures& pictures) {
  const test::Plane& first = pictures.images[0][0];
  return concat("video/x-raw(memory:CUDAMemory),framerate=24/1,width=", first.width, ",height=", first.height,
                ",format=",
                pictures.is_ycbcr() ? concat("I422_", first.depth, "LE")
                : first.depth == 8  ? "RGBP"
                                    : concat("Y444_16LE,j2k-components=rgb,j2k-depth=", first.depth));
}

std::string coding_of(const CodingStyle& style) {
  return concat("coder=", (style.block_style & kHighThroughput) != 0 ? "ht" : "classic",
                " levels=", style.levels, " block-width=", 1 << style.block_width_log2,
                " block-height=", 1 << style.block_height_log2);
}

class EncoderRun final : public TimedPipeline {
 public:
  EncoderRun(const Pictures& pictures, const std::string& properties)
      : TimedPipeline(caps_for(pictures), concat("j2kcudaenc name=encoder backend=cuda ",
                                                 coding_of(pictures.layout->main_style), " ", properties)),
        pictures_(pictures) {
    const Object<GstElement> encoder = element("encoder");
    GstCudaContext* context = nullptr;
    gst_cuda_handle_set_context(
        encoder.get(), Mini<GstContext>(gst_element_get_context(encoder.get(), GST_CUDA_CONTEXT_TYPE)).get(),
        -1, &context);
    const Object<GstBufferPool> pool(gst_cuda_buffer_pool_new(Object<GstCudaContext>(context).get()));
    const Mini<GstCaps> caps(gst_caps_from_string(caps_for(pictures).c_str()));
    GstVideoInfo info;
    gst_video_info_from_caps(&info, caps.get());
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps.get(), static_cast<guint>(info.size), 0, 0);
    if (!gst_buffer_pool_set_config(pool.get(), config) || !gst_buffer_pool_set_active(pool.get(), TRUE))
      throw std::runtime_error("no CUDA pool");
    // Enough copies that the input does not stay in the device's cache.
    constexpr size_t kInputBytes = size_t{256} << 20;
    while (inputs_.size() * info.size < kInputBytes || inputs_.size() % pictures.images.size() != 0) {
      GstBuffer* buffer = nullptr;
      gst_buffer_pool_acquire_buffer(pool.get(), &buffer, nullptr);
      fill(buffer, info, pictures.images[inputs_.size() % pictures.images.size()]);
      inputs_.emplace_back(buffer);
    }
  }

 private:
  static void fill(GstBuffer* buffer, const GstVideoInfo& info, const Image& image) {
    GstVideoFrame frame;
    if (!gst_video_frame_map(&frame, &info, buffer, static_cast<GstMapFlags>(GST_MAP_WRITE | GST_MAP_CUDA)))
      throw std::runtime_error("no CUDA buffer");
    for (int c = 0; c < 3; ++c) {
      Image plane{image[c]};
      for (int32_t& sample : plane[0].samples)
        sample <<= GST_VIDEO_INFO_COMP_DEPTH(&info, c) - image[c].depth;
      const Blob bytes = test::raw_planes(plane);
      const size_t row_bytes = bytes.size() / image[c].height;
      check(cudaMemcpy2D(GST_VIDEO_FRAME_COMP_DATA(&frame, c), GST_VIDEO_FRAME_COMP_STRIDE(&frame, c),
                         bytes.data(), row_bytes, row_bytes, image[c].height, cudaMemcpyDefault));
    }
    check(cudaDeviceSynchronize());
    gst_video_frame_unmap(&frame);
  }

  GstBuffer* make_input(uint64_t frame) override {
    return gst_buffer_ref(inputs_[frame % inputs_.size()].get());
  }

  // Keeps the first frames of each picture that come after a check is due.
  bool receive(GstBuffer* buffer, uint64_t frame, bool check_is_due) override {
    if (!check_is_due) return false;
    kept_.try_emplace(frame % pictures_.images.size(), gst_buffer_ref(buffer));
    return kept_.size() == pictures_.images.size();
  }

  void check_outputs(Figures& figures) override {
    for (const auto& [picture, buffer] : kept_)
      figures.judge(test::bytes_of(buffer.get()), pictures_.images[picture]);
    const Object<GstElement> encoder = element("encoder");
    figures.setting =
        concat(100 * test::statistic(encoder.get(), "repeats") / test::statistic(encoder.get(), "frames"),
               " % repeats");
  }

  const Pictures& pictures_;
  std::vector<Mini<GstBuffer>> inputs_;
  std::map<size_t, Mini<GstBuffer>> kept_;
};

}  // namespace
}  // namespace j2kcuda::bench

int main(int argc, char** argv) {
  using namespace j2kcuda::bench;
  return report_failure([&] {
    if (argc < 3) throw std::runtime_error("usage: bench-encoder FOLDER SECONDS [PROPERTIES]");
    gst_init(nullptr, nullptr);
    const Pictures pictures(argv[1]);
    EncoderRun run(pictures, argc > 3 ? argv[3] : "");
    Figures figures{.device_mebibytes = -device_mebibytes_in_use()};
    run.measure(std::stod(argv[2]), figures);
    figures.print();
    return 0;
  });
}
