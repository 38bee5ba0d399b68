// One frame in flight in nvJPEG2000's encoder: its state, its stream and its pinned output.
#pragma once

#include <deque>
#include <utility>

#include "bench/frames.h"
#include "bench/peer_decoder.h"

namespace j2kcuda::bench {

// A workload's pictures in device planes, and the settings that code them in a style.
class PeerInput {
 public:
  // `quality` is a PSNR for the classic coder, and a quantisation step for HT, which takes no PSNR.
  PeerInput(const Pictures& pictures, const CodingStyle& style, double quality) {
    check(nvjpeg2kEncoderCreateSimple(&encoder));
    for (const Image& image : pictures.images) upload(image);
    const bool is_ht = (style.block_style & kHighThroughput) != 0;
    std::vector<nvjpeg2kImageComponentInfo_t> shapes;
    for (const test::Plane& plane : pictures.images[0]) {
      shapes.push_back({static_cast<uint32_t>(plane.width), static_cast<uint32_t>(plane.height),
                        static_cast<uint8_t>(plane.depth), 0});
    }
    nvjpeg2kEncodeConfig_t config{};
    config.stream_type = NVJPEG2K_STREAM_J2K;
    config.color_space = pictures.is_ycbcr() ? NVJPEG2K_COLORSPACE_SYCC : NVJPEG2K_COLORSPACE_SRGB;
    config.rsiz = is_ht ? NVJPEG2K_RSIZ_HT : 0;
    config.encode_modes = is_ht ? NVJPEG2K_MODE_HT : 0;
    config.image_width = shapes[0].component_width;
    config.image_height = shapes[0].component_height;
    config.num_components = 3;
    config.image_comp_info = shapes.data();
    config.code_block_w = 1 << style.block_width_log2;
    config.code_block_h = 1 << style.block_height_log2;
    config.irreversible = style.reversible ? 0 : 1;
    config.mct_mode = pictures.is_ycbcr() ? 0 : 1;
    config.prog_order = NVJPEG2K_LRCP;
    config.num_resolutions = style.levels + 1;
    check(nvjpeg2kEncodeParamsCreate(&parameters));
    check(nvjpeg2kEncodeParamsSetEncodeConfig(parameters, &config));
    if (style.reversible) return;
    check(nvjpeg2kEncodeParamsSpecifyQuality(
        parameters, is_ht ? NVJPEG2K_QUALITY_TYPE_QUANTIZATION_STEP : NVJPEG2K_QUALITY_TYPE_TARGET_PSNR,
        quality));
  }

  struct Picture {
    std::array<void*, 3> planes{};
    std::array<size_t, 3> pitches{};
    nvjpeg2kImage_t image{};
  };

  nvjpeg2kEncoder_t encoder = nullptr;
  nvjpeg2kEncodeParams_t parameters = nullptr;
  std::deque<Picture> on_device;

 private:
  void upload(const Image& image) {
    Picture& picture = on_device.emplace_back();
    for (int c = 0; c < 3; ++c) {
      const Blob bytes = test::raw_planes({image[c]});
      const size_t row_bytes = bytes.size() / image[c].height;
      check(cudaMallocPitch(&picture.planes[c], &picture.pitches[c], row_bytes, image[c].height));
      check(cudaMemcpy2D(picture.planes[c], picture.pitches[c], bytes.data(), row_bytes, row_bytes,
                         image[c].height, cudaMemcpyDefault));
    }
    picture.image = {picture.planes.data(), picture.pitches.data(),
                     image[0].depth > 8 ? NVJPEG2K_UINT16 : NVJPEG2K_UINT8, 3};
  }
};

class PeerEncoder {
 public:
  // A stream that it is given must outlive it.
  explicit PeerEncoder(const PeerInput& input, cudaStream_t borrowed = nullptr)
      : input_(input), stream_(borrowed), owns_stream_(borrowed == nullptr) {
    check(nvjpeg2kEncodeStateCreate(input.encoder, &state_));
    if (owns_stream_) check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
  }
  PeerEncoder(const PeerEncoder&) = delete;
  PeerEncoder& operator=(const PeerEncoder&) = delete;
  ~PeerEncoder() {
    cudaStreamSynchronize(stream_);
    cudaFreeHost(output_);
    nvjpeg2kEncodeStateDestroy(state_);
    if (owns_stream_) cudaStreamDestroy(stream_);
  }

  void start(const nvjpeg2kImage_t& picture) {
    check(nvjpeg2kEncode(input_.encoder, state_, input_.parameters, &picture, stream_));
    is_running_ = true;
  }

  void wait() {
    if (!std::exchange(is_running_, false)) return;
    check(nvjpeg2kEncodeRetrieveBitstream(input_.encoder, state_, nullptr, &size_, stream_));
    if (size_ > capacity_) {
      check(cudaFreeHost(output_));
      check(cudaMallocHost(reinterpret_cast<void**>(&output_), capacity_ = size_));
    }
    check(nvjpeg2kEncodeRetrieveBitstream(input_.encoder, state_, output_, &size_, stream_));
    check(cudaStreamSynchronize(stream_));
  }

  void spoil_output() { std::fill_n(output_, capacity_, 0x55); }
  [[nodiscard]] Bytes output() const { return {output_, size_}; }

 private:
  const PeerInput& input_;
  nvjpeg2kEncodeState_t state_ = nullptr;
  cudaStream_t stream_;
  bool owns_stream_;
  uint8_t* output_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
  bool is_running_ = false;
};

}  // namespace j2kcuda::bench
