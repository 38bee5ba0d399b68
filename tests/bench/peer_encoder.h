// One frame in flight in nvJPEG2000's encoder: its state, its stream and its pinned output.
#pragma once

#include <utility>

#include "bench/frames.h"
#include "bench/peer_decoder.h"

namespace j2kcuda::bench {

// The settings that code a workload's pictures in a style.
class PeerSettings {
 public:
  // `quality` is a PSNR for the classic coder, and a quantisation step for HT, which takes no PSNR.
  PeerSettings(const Pictures& pictures, const CodingStyle& style, double quality) {
    check(nvjpeg2kEncoderCreateSimple(&encoder));
    const bool is_ht = (style.block_style & kHighThroughput) != 0;
    std::vector<nvjpeg2kImageComponentInfo_t> shapes;
    for (const ComponentInfo& shape : pictures.shapes)
      shapes.push_back({shape.width, shape.height, static_cast<uint8_t>(shape.depth), 0});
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

  nvjpeg2kEncoder_t encoder = nullptr;
  nvjpeg2kEncodeParams_t parameters = nullptr;
};

// A frame's picture in device planes.
class PeerPicture {
 public:
  PeerPicture(Decoder& decoder, const Blob& frame) {
    const Picture picture{.bytes = frame, .destination = allocate_planes(decoder.inspect(frame).components)};
    if (const Status status = decoder.decode({&picture, 1}).front(); !status.ok())
      throw std::runtime_error(status.message);
    const Destination& planes = picture.destination;
    for (int c = 0; c < 3; ++c) {
      planes_[c] = static_cast<uint8_t*>(planes.memory) + planes.planes[c].offset;
      pitches_[c] = planes.planes[c].pitch;
    }
    image = {planes_.data(), pitches_.data(), planes.sample_bits > 8 ? NVJPEG2K_UINT16 : NVJPEG2K_UINT8, 3};
  }
  PeerPicture(const PeerPicture&) = delete;
  PeerPicture& operator=(const PeerPicture&) = delete;

  nvjpeg2kImage_t image{};

 private:
  std::array<void*, 3> planes_{};
  std::array<size_t, 3> pitches_{};
};

class PeerEncoder {
 public:
  // A stream that it is given must outlive it.
  explicit PeerEncoder(const PeerSettings& settings, cudaStream_t borrowed = nullptr)
      : settings_(settings), stream_(borrowed), owns_stream_(borrowed == nullptr) {
    check(nvjpeg2kEncodeStateCreate(settings.encoder, &state_));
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
    check(nvjpeg2kEncode(settings_.encoder, state_, settings_.parameters, &picture, stream_));
    is_running_ = true;
  }

  void wait() {
    if (!std::exchange(is_running_, false)) return;
    check(nvjpeg2kEncodeRetrieveBitstream(settings_.encoder, state_, nullptr, &size_, stream_));
    if (size_ > capacity_) {
      check(cudaFreeHost(output_));
      check(cudaMallocHost(reinterpret_cast<void**>(&output_), capacity_ = size_ + size_ / 4));
    }
    check(nvjpeg2kEncodeRetrieveBitstream(settings_.encoder, state_, output_, &size_, stream_));
    check(cudaStreamSynchronize(stream_));
  }

  void spoil_output() { std::fill_n(output_, capacity_, 0x55); }
  [[nodiscard]] Bytes output() const { return {output_, size_}; }

 private:
  const PeerSettings& settings_;
  nvjpeg2kEncodeState_t state_ = nullptr;
  cudaStream_t stream_;
  bool owns_stream_;
  uint8_t* output_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
  bool is_running_ = false;
};

}  // namespace j2kcuda::bench
