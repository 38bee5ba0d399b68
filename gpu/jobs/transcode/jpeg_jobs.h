// Frames that come from JPEG or go to it.
#pragma once

#include "formats/jpeg/jpeg.h"
#include "jobs/decode/decode_job.h"
#include "jobs/transcode/transcode_job.h"
#include "stages/huffman/huffman.h"

namespace j2kcuda {

// A JPEG's planes as the encoder takes them, each at its own size.
InputFormat input_format_of(const JpegShape& shape);

// Entropy decoding, the inverse DCT, then an EncodeJob. The device decodes a sequential Huffman scan, and
// libjpeg any other on a worker. If the device refuses a scan, the job runs again with libjpeg, which then
// says what is wrong with it.
class FromJpegJob final : public TranscodeJob {
 public:
  // The request needs no surface.
  FromJpegJob(Bytes file, const JpegShape& shape, EncodeRequest encoding);

  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool download(DeviceQueue& queue) override;
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return encoder_.concludes_quickly(); }

 private:
  Needs lay_out(bool has_device);

  Bytes file_;
  JpegShape shape_;
  std::optional<HuffmanPlan> huffman_;    // If the device decodes the scan.
  const uint32_t* is_refused_ = nullptr;  // In the upload.
  bool needs_libjpeg_ = false;
  DctTables dct_{};
  EncodeJob encoder_;
  uint64_t encoder_offset_ = 0;
  std::string damage_;
};

// For a JPEG with an ICC profile, which applies to RGB and so cannot go with its YCbCr planes. libjpeg
// decodes it on a worker, and an EncodeJob takes the pixels.
class FromJpegPixelsJob final : public TranscodeJob {
 public:
  // With `profile`, the pixels are converted from it to sRGB.
  FromJpegPixelsJob(Bytes file, std::vector<uint8_t> profile, EncodeRequest encoding);

  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override { write_step(encoder_, 0, to, report); }
  void run_on_host() override { encoder_.run_on_host(); }
  void launch(const Launch& launch) override { launch.launch_step(&FromJpegPixelsJob::encoder_); }
  bool download(DeviceQueue& queue) override { return encoder_.download(queue); }
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return encoder_.concludes_quickly(); }

 private:
  Bytes file_;
  std::vector<uint8_t> profile_;
  std::vector<JpegPlane> pixels_;
  EncodeJob encoder_;
  std::string damage_;
};

// The format in which a picture is rendered for JPEG: grey, or planar 4:2:0.
PixelFormat jpeg_pixel_format(bool is_grey);

// A DecodeJob, then the forward DCT.
class ToJpegJob final : public TranscodeJob {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool download(DeviceQueue& queue) override { return decoder.download(queue); }
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return false; }
  bool recycle() override { return decoder.recycle(); }

  DecodeJob decoder;  // Its request needs a rendering in that format, and no surface.
  int quality = 0;
  std::vector<uint8_t> exif;

 private:
  JpegShape shape_;
  DctTables dct_{};
  uint64_t dct_offset_ = 0;          // Behind the decoder's workspace.
  std::shared_ptr<uint8_t> staged_;  // The DCT's tables and coefficients, on the host.
};

}  // namespace j2kcuda
