// A picture that is written into a tensor.
#pragma once

#include "engine/job.h"
#include "jobs/tensor/raw_input.h"
#include "stages/tensor/tensor_plan.h"

namespace j2kcuda {

struct TensorRequest {
  std::shared_ptr<const TensorPlan> plan;
  RawFrame frame;
  uint8_t* item = nullptr;  // Aligned to its words.
  bool item_on_device = false;
};

class TensorJob final : public Job {
 public:
  Needs plan(bool has_device) override;
  void write(uint8_t* to, uint8_t* report) override;
  void run_on_host() override;
  void launch(const Launch& launch) override;
  bool recycle() override;

  TensorRequest request;

 private:
  template <class Visit>
  void for_each_filter(Visit visit);
  [[nodiscard]] size_t converted_pitch() const;
  void write_conversion(const Surface& input, uint8_t* to);

  TensorTask task_{};
  RawInput input_;
  uint64_t conversion_offset_ = 0;
  uint64_t conversion_scratch_ = 0;
  uint64_t converted_ = 0;
  uint64_t staged_item_ = 0;
};

}  // namespace j2kcuda
