// A frame that goes from one block coder to the other.
#pragma once

#include "formats/j2k/recoded_form.h"
#include "jobs/transcode/recode_plan.h"
#include "jobs/transcode/transcode_job.h"

namespace j2kcuda {

// The source's bytes must stay valid until the job is done.
struct RecodeRequest {
  Header source;
  std::optional<RecodedForm> form;
  // If the form names a profile whose rules must be checked: the form to take where they are broken.
  std::optional<RecodedForm> plain_form;
  FrameRate frame_rate;
};

class RecodeJob final : public TranscodeJob {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool download(DeviceQueue& queue) override;
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return false; }
  bool recycle() override { return is_worth_keeping(std::exchange(request, {}).source); }

  RecodeRequest request;

 private:
  Bytes make_room_for_result();
  void assemble(const uint8_t* coded);

  RecodePlan plan_;
  EncodeReport report_{};
  std::shared_ptr<uint8_t> coded_;
};

}  // namespace j2kcuda
