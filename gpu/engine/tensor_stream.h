// One client's pictures to write into tensors.
#pragma once

#include "engine/job_stream.h"
#include "engine/raw_input.h"
#include "image/tensor_plan.h"

namespace j2kcuda {

struct TensorRequest {
  std::shared_ptr<const TensorPlan> plan;
  RawFrame frame;
  uint8_t* item = nullptr;  // Aligned to its words.
  bool item_on_device = false;
};

class TensorStream final : public JobStream {
 public:
  using JobStream::JobStream;

  // Takes the requests' contents. With a CUDA stream they run on it, in as few batches as fit.
  void submit(std::span<TensorRequest> requests, std::optional<CudaStream> stream = std::nullopt);

  // Waits for the oldest item that has not been collected, of which there must be one.
  Status collect();
};

}  // namespace j2kcuda
