// A frame that is decoded to a surface.
#pragma once

#include "engine/job.h"
#include "jobs/decode/decode_plan.h"

namespace j2kcuda {

class DecodeJob final : public Job {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool download(DeviceQueue& queue) override;
  bool conclude() override;
  bool recycle() override;

  DecodeRequest request;

 private:
  void download_output(DeviceQueue& queue);

  DecodePlan plan_;
};

}  // namespace j2kcuda
