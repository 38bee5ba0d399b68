// One client's frames to decode.
#pragma once

#include <span>

#include "engine/job_stream.h"
#include "engine/request.h"

namespace j2kcuda {

class DecodeStream final : public JobStream {
 public:
  using JobStream::JobStream;

  // Takes the requests' contents. With a CUDA stream they run on it, in as few batches as fit.
  void submit(std::span<DecodeRequest> requests, std::optional<CudaStream> stream = std::nullopt);

  // Waits for the oldest frame that has not been collected, of which there must be one.
  DecodeResult collect();
};

}  // namespace j2kcuda
