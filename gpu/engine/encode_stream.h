// One client's frames to encode.
#pragma once

#include <span>

#include "engine/encode_plan.h"
#include "engine/job_stream.h"
#include "engine/result_memory.h"

namespace j2kcuda {

// The planes must stay valid until the frame's result has been collected.
struct EncodeRequest {
  std::shared_ptr<const EncodePlan> plan;
  std::vector<EncodePlan::InputPlane> planes;
  bool on_device = false;
};

struct EncodeResult {
  Status status;
  std::chrono::nanoseconds encode_time{};
  std::shared_ptr<uint8_t> bytes;  // They go back to a pool, and must not outlive the CUDA context.
  size_t size = 0;
};

class EncodeStream final : public JobStream {
 public:
  using JobStream::JobStream;

  // Takes the requests' contents. With a CUDA stream they run on it, in as few batches as fit.
  void submit(std::span<EncodeRequest> requests, std::optional<CudaStream> stream = std::nullopt);

  // Waits for the oldest frame that has not been collected, of which there must be one.
  EncodeResult collect();

 private:
  ResultMemory memory_{device()};
};

}  // namespace j2kcuda
