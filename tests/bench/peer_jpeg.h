// One frame in flight in nvJPEG: its state, its stream and its output planes.
#pragma once

#include <nvjpeg.h>

#include "bench/peer_decoder.h"

namespace j2kcuda::bench {

inline void check(nvjpegStatus_t status) {
  if (status != NVJPEG_STATUS_SUCCESS) throw std::runtime_error(concat("nvJPEG status ", status));
}

// The fixed-function decoder is reached through batches, and the two others through a decoder object.
struct JpegBackend {
  explicit JpegBackend(const std::string& name) {
    check(nvjpegCreateEx(name == "hardware" ? NVJPEG_BACKEND_HARDWARE : NVJPEG_BACKEND_DEFAULT, nullptr,
                         nullptr, 0, &handle));
    if (name != "hardware")
      check(nvjpegDecoderCreate(handle, name == "gpu" ? NVJPEG_BACKEND_GPU_HYBRID : NVJPEG_BACKEND_HYBRID,
                                &decoder));
  }

  nvjpegHandle_t handle = nullptr;
  nvjpegJpegDecoder_t decoder = nullptr;
};

class PeerJpegDecoder {
 public:
  // Every frame that it decodes must have the three planes of `shape`.
  PeerJpegDecoder(const JpegBackend& backend, const Image& shape) : backend_(backend) {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    for (int c = 0; c < 3; ++c) {
      check(cudaMallocPitch(reinterpret_cast<void**>(&planes_.channel[c]), &planes_.pitch[c],
                            shape.at(c).width, shape.at(c).height));
    }
    output_ = {reinterpret_cast<void**>(planes_.channel), planes_.pitch, NVJPEG2K_UINT8, 3};
    if (backend.decoder == nullptr) {
      check(nvjpegJpegStateCreate(backend.handle, &state_));
      check(nvjpegDecodeBatchedInitialize(backend.handle, state_, 1, 1, NVJPEG_OUTPUT_YUV));
      return;
    }
    check(nvjpegDecoderStateCreate(backend.handle, backend.decoder, &state_));
    check(nvjpegBufferPinnedCreate(backend.handle, nullptr, &pinned_));
    check(nvjpegBufferDeviceCreate(backend.handle, nullptr, &on_device_));
    check(nvjpegStateAttachPinnedBuffer(state_, pinned_));
    check(nvjpegStateAttachDeviceBuffer(state_, on_device_));
    check(nvjpegJpegStreamCreate(backend.handle, &parsed_));
    check(nvjpegDecodeParamsCreate(backend.handle, &parameters_));
    check(nvjpegDecodeParamsSetOutputFormat(parameters_, NVJPEG_OUTPUT_YUV));
  }
  PeerJpegDecoder(const PeerJpegDecoder&) = delete;
  PeerJpegDecoder& operator=(const PeerJpegDecoder&) = delete;
  ~PeerJpegDecoder() {
    cudaStreamSynchronize(stream_);
    nvjpegJpegStateDestroy(state_);
    if (backend_.decoder != nullptr) {
      nvjpegDecodeParamsDestroy(parameters_);
      nvjpegJpegStreamDestroy(parsed_);
      nvjpegBufferDeviceDestroy(on_device_);
      nvjpegBufferPinnedDestroy(pinned_);
    }
    for (uint8_t* plane : planes_.channel) cudaFree(plane);
    cudaStreamDestroy(stream_);
  }

  void start(Bytes frame) {
    const uint8_t* data = frame.data();
    const size_t size = frame.size();
    if (backend_.decoder == nullptr)
      return check(nvjpegDecodeBatched(backend_.handle, state_, &data, &size, &planes_, stream_));
    check(nvjpegJpegStreamParse(backend_.handle, data, size, 0, 0, parsed_));
    check(nvjpegDecodeJpegHost(backend_.handle, backend_.decoder, state_, parameters_, parsed_));
    check(nvjpegDecodeJpegTransferToDevice(backend_.handle, backend_.decoder, state_, parsed_, stream_));
    check(nvjpegDecodeJpegDevice(backend_.handle, backend_.decoder, state_, &planes_, stream_));
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] const nvjpeg2kImage_t& output() const { return output_; }

 private:
  const JpegBackend& backend_;
  cudaStream_t stream_ = nullptr;
  nvjpegJpegState_t state_ = nullptr;
  nvjpegBufferPinned_t pinned_ = nullptr;
  nvjpegBufferDevice_t on_device_ = nullptr;
  nvjpegJpegStream_t parsed_ = nullptr;
  nvjpegDecodeParams_t parameters_ = nullptr;
  nvjpegImage_t planes_{};
  nvjpeg2kImage_t output_{};
};

}  // namespace j2kcuda::bench
