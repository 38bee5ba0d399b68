// Two pictures that are decoded or uploaded into one workspace, and compared there. Only a sum for each plane
// comes back.
#pragma once

#include <array>

#include "jobs/comparison/compared_picture.h"
#include "jobs/decode/decode_job.h"
#include "stages/comparison/comparison.h"

namespace j2kcuda {

struct ComparisonResult : JobResult {
  std::array<Status, 2> decodings;  // kDamaged for a picture that was compared as far as it could be decoded.
  double psnr = 0;                  // In dB over all samples, and infinite if they are the same.
};

class ComparisonJob final : public Job {
 public:
  // Throws kInvalid if the pictures differ in shape.
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool download(DeviceQueue& queue) override;
  bool conclude() override;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  ComparisonResult take_result();
  bool recycle() override;

  std::array<ComparedPicture, 2> request;

 private:
  // A job has one upload, at the start of its workspace. So each picture is staged and uploaded by itself.
  struct Side {
    DecodeJob decoder;
    bool is_coded = false;
    uint64_t offset = 0;  // Of the decoder's workspace, or else of the planes.
    size_t upload_bytes = 0;
    std::shared_ptr<uint8_t> staged;  // The decoder's report, and then the upload.
  };

  void plan_side(size_t index, Arena& arena, Needs& all);
  void write_side(size_t index);
  void read_psnr();

  bool has_device_ = false;
  std::array<Side, 2> sides_;
  std::vector<ComparedPlane> planes_;
  ComparisonTask task_{};
  uint64_t errors_offset_ = 0;
  double psnr_ = 0;
};

}  // namespace j2kcuda
