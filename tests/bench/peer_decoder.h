// One frame in flight in nvJPEG2000: its state, its stream and its output planes.
#pragma once

#include <nvjpeg2k.h>

#include <cstring>

#include "bench/measuring.h"
#include "runtime/error.h"

namespace j2kcuda::bench {

inline void check(nvjpeg2kStatus_t status) {
  if (status != NVJPEG2K_STATUS_SUCCESS) throw std::runtime_error(concat("nvJPEG2000 status ", status));
}

class PeerDecoder {
 public:
  // Every frame that it decodes must have the shape of `first`. A reduction needs a single tile.
  PeerDecoder(nvjpeg2kHandle_t handle, Bytes first, int reduce = 0, bool to_rgb = false) : handle_(handle) {
    check(nvjpeg2kDecodeStateCreate(handle_, &state_));
    check(nvjpeg2kStreamCreate(&parsed_));
    check(nvjpeg2kDecodeParamsCreate(&parameters_));
    check(nvjpeg2kDecodeParamsSetRGBOutput(parameters_, to_rgb ? 1 : 0));
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    check(nvjpeg2kStreamParse(handle_, first.data(), first.size(), 0, 0, parsed_));
    if (reduce > 0) {
      check(nvjpeg2kStreamGetResolutionsInTile(parsed_, 0, &resolutions_));
      resolutions_ -= reduce;
    }
    allocate_output(to_rgb);
  }
  PeerDecoder(const PeerDecoder&) = delete;
  PeerDecoder& operator=(const PeerDecoder&) = delete;
  ~PeerDecoder() {
    cudaStreamSynchronize(stream_);
    for (void* plane : planes_) cudaFree(plane);
    nvjpeg2kDecodeParamsDestroy(parameters_);
    nvjpeg2kStreamDestroy(parsed_);
    nvjpeg2kDecodeStateDestroy(state_);
    cudaStreamDestroy(stream_);
  }

  void start(Bytes frame) {
    check(nvjpeg2kStreamParse(handle_, frame.data(), frame.size(), 0, 0, parsed_));
    check(resolutions_ == 0 ? nvjpeg2kDecodeImage(handle_, state_, parsed_, parameters_, &output_, stream_)
                            : nvjpeg2kDecodeTile(handle_, state_, parsed_, parameters_, 0, resolutions_,
                                                 &output_, stream_));
  }

  void wait() { check(cudaStreamSynchronize(stream_)); }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] const nvjpeg2kImage_t& output() const { return output_; }

  void spoil_output() {
    for (size_t c = 0; c < planes_.size(); ++c)
      check(cudaMemsetAsync(planes_[c], 0x55, pitches_[c] * shapes_[c].component_height, stream_));
  }

  Image read_output() {
    wait();
    Image image;
    for (size_t c = 0; c < planes_.size(); ++c) {
      const auto& [width, height, depth, is_signed] = shapes_[c];
      Blob bytes(pitches_[c] * height);
      check(cudaMemcpy(bytes.data(), planes_[c], bytes.size(), cudaMemcpyDeviceToHost));
      test::Plane& plane = image.emplace_back(
          test::make_plane(static_cast<int>(width), static_cast<int>(height), depth, is_signed != 0));
      for (size_t i = 0; i < plane.samples.size(); ++i) {
        uint16_t word = 0;
        std::memcpy(&word, &bytes[i / width * pitches_[c] + i % width * sample_bytes()], sample_bytes());
        plane.samples[i] = is_signed != 0 ? static_cast<int16_t>(word) : word;
      }
    }
    return image;
  }

 private:
  [[nodiscard]] size_t sample_bytes() const { return output_.pixel_type == NVJPEG2K_UINT8 ? 1 : 2; }

  void allocate_output(bool to_rgb) {
    nvjpeg2kImageInfo_t info;
    check(nvjpeg2kStreamGetImageInfo(parsed_, &info));
    output_.pixel_type = NVJPEG2K_UINT8;
    for (uint32_t c = 0; c < info.num_components; ++c) {
      nvjpeg2kImageComponentInfo_t& shape = shapes_.emplace_back();
      check(nvjpeg2kStreamGetImageComponentInfo(parsed_, &shape, to_rgb ? 0 : c));
      if (resolutions_ > 0) {
        check(nvjpeg2kStreamGetResolutionComponentDim(parsed_, c, 0, resolutions_, &shape.component_width,
                                                      &shape.component_height));
      }
      if (shape.precision > 8 && output_.pixel_type == NVJPEG2K_UINT8) output_.pixel_type = NVJPEG2K_UINT16;
      if (shape.sgn != 0) output_.pixel_type = NVJPEG2K_INT16;
    }
    for (const nvjpeg2kImageComponentInfo_t& shape : shapes_) {
      check(cudaMallocPitch(&planes_.emplace_back(), &pitches_.emplace_back(),
                            shape.component_width * sample_bytes(), shape.component_height));
    }
    output_.pixel_data = planes_.data();
    output_.pitch_in_bytes = pitches_.data();
    output_.num_components = info.num_components;
  }

  nvjpeg2kHandle_t handle_;
  nvjpeg2kDecodeState_t state_ = nullptr;
  nvjpeg2kStream_t parsed_ = nullptr;
  nvjpeg2kDecodeParams_t parameters_ = nullptr;
  cudaStream_t stream_ = nullptr;
  uint32_t resolutions_ = 0;  // 0 for the whole picture.
  std::vector<nvjpeg2kImageComponentInfo_t> shapes_;
  std::vector<void*> planes_;
  std::vector<size_t> pitches_;
  nvjpeg2kImage_t output_{};
};

}  // namespace j2kcuda::bench
