#include "engine/decode_stream.h"

#include <utility>

#include "engine/decode_job.h"

namespace j2kcuda {

void DecodeStream::submit(std::span<DecodeRequest> requests, std::optional<CudaStream> stream) {
  start_all<DecodeJob>(requests, stream);
}

DecodeResult DecodeStream::collect() {
  std::unique_ptr<Job> job = take_oldest();
  DecodeResult result{std::move(job->status), job->duration};
  const DecodeRequest request = std::exchange(static_cast<DecodeJob&>(*job).request, {});
  if (request.header.layout->planning_bytes() <= limits::kKeptPlanningBytes) keep_spare(std::move(job));
  return result;
}

}  // namespace j2kcuda
