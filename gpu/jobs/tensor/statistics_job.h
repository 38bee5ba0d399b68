// A picture that is measured.
#pragma once

#include <array>

#include "engine/job.h"
#include "jobs/tensor/raw_input.h"
#include "stages/tensor/statistics.h"

namespace j2kcuda {

// The mask and the reference are optional. One that does not fit the picture ends in kBadArgument.
struct StatisticsRequest {
  RawFrame frame;
  RawFrame mask;
  RawFrame reference;
};

struct StatisticsResult : JobResult {
  std::array<ComponentTallies, kMaxChannels> components;
};

// Whether the two have the same size, colour model, depth and subsampling.
bool are_comparable(const RawFormat& first, const RawFormat& second);

class StatisticsJob final : public Job {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool download(DeviceQueue& queue) override;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  StatisticsResult take_result() { return {Job::take_result(), std::exchange(results_, {})}; }
  bool recycle() override { return true; }

  StatisticsRequest request;

 private:
  StatisticsTask task_{};
  RawInput picture_;
  RawInput reference_;
  RawInput mask_;
  uint64_t results_offset_ = 0;
  std::array<ComponentTallies, kMaxChannels> results_;
};

}  // namespace j2kcuda
