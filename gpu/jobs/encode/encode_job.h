// A frame that is encoded from planes of samples.
#pragma once

#include "engine/job.h"
#include "jobs/encode/rate_controller.h"

namespace j2kcuda {

struct EncodeRequest {
  std::shared_ptr<const EncodePlan> plan;
  Surface surface;
  std::vector<uint8_t> trailing_boxes;  // For a file.
};

// The bytes go back to a pool, and must not outlive the CUDA context.
struct CodedBytes {
  std::shared_ptr<uint8_t> bytes;
  size_t size = 0;
};

struct EncodeResult : JobResult, CodedBytes {};

class EncodeJob final : public Job {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool download(DeviceQueue& queue) override;
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return downloads_in_place_; }
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  EncodeResult take_result() { return {Job::take_result(), std::move(result)}; }

  EncodeRequest request;
  CodedBytes result;

 private:
  size_t make_room_for_result();
  void bring_back(DeviceQueue& queue, Bytes from, uint8_t* pinned) const;
  void download_coded(DeviceQueue& queue, size_t bytes);
  void download_records(DeviceQueue& queue);
  void assemble(const uint8_t* bodies, const FrameWriter::CopyBody& copy_body);

  RateController controller_;
  bool uploads_input_ = false;
  bool downloads_in_place_ = false;
  bool has_small_packets_ = false;
  EncodeTables* tables_ = nullptr;  // In the upload.
  EncodeReport report_{};
  std::shared_ptr<uint8_t> coded_;
};

}  // namespace j2kcuda
