// A frame that is decoded to a surface.
#pragma once

#include "engine/frame_plan.h"
#include "engine/job.h"

namespace j2kcuda {

class DecodeJob : public Job {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
              CudaStream on) override;
  bool download(Queue& queue) override;
  bool conclude() override;
  [[nodiscard]] bool concludes_quickly() const override { return true; }

  DecodeRequest request;

 private:
  void download_output(Queue& queue);

  FramePlan plan_;
};

}  // namespace j2kcuda
