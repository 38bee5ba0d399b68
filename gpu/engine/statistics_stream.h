// One client's pictures to measure.
#pragma once

#include <array>

#include "engine/job_stream.h"
#include "engine/raw_input.h"
#include "image/statistics.h"

namespace j2kcuda {

// The mask and the reference are optional. One that does not fit the picture ends in kBadArgument.
struct StatisticsRequest {
  RawFrame frame;
  RawFrame mask;
  RawFrame reference;
};

struct StatisticsResult {
  Status status;
  std::array<ComponentTallies, kMaxChannels> components;
};

// Whether the two have the same size, colour model, depth and subsampling.
bool are_comparable(const RawFormat& first, const RawFormat& second);

class StatisticsStream final : public JobStream {
 public:
  using JobStream::JobStream;

  // Takes the requests' contents. With a CUDA stream they run on it, in as few batches as fit.
  void submit(std::span<StatisticsRequest> requests, std::optional<CudaStream> stream = std::nullopt);

  // Waits for the oldest frame that has not been collected, of which there must be one.
  StatisticsResult collect();
};

}  // namespace j2kcuda
