// Frames that come from JPEG or go to it. Workers do the entropy coding, and the stages the DCT.
#pragma once

#include "codestream/jpeg.h"
#include "engine/decode_job.h"
#include "engine/encode_job.h"

namespace j2kcuda {

// A JPEG's planes as the encoder takes them, each at its own size.
InputFormat input_format_of(const JpegShape& shape);

// Its request needs only a plan.
class FromJpegJob final : public EncodeJob {
 public:
  FromJpegJob(Bytes file, const JpegShape& shape);

  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
              CudaStream on) override;
  bool conclude() override;

 private:
  // The DCT's workspace starts where the encoder's input would.
  [[nodiscard]] uint64_t dct_offset() const { return request.plan->input_offset(); }

  Bytes file_;
  DctTables dct_;
  std::string damage_;
};

// The format in which a picture is rendered for JPEG: grey, or planar 4:2:0.
PixelFormat jpeg_pixel_format(bool is_grey);

// Its request needs a rendering in that format, and no surface.
class ToJpegJob final : public DecodeJob {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
              CudaStream on) override;
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return false; }

  int quality = 0;
  ResultMemory memory;
  EncodeResult result;

 private:
  JpegShape shape_;
  DctTables dct_{};
  uint64_t dct_offset_ = 0;          // Behind the decoder's workspace.
  std::shared_ptr<uint8_t> staged_;  // The DCT's tables and coefficients, on the host.
};

}  // namespace j2kcuda
