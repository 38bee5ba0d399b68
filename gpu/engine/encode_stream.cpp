#include "engine/encode_stream.h"

#include <utility>

#include "engine/encode_job.h"

namespace j2kcuda {

void EncodeStream::submit(std::span<EncodeRequest> requests, std::optional<CudaStream> stream) {
  announce(requests.size(), stream);
  for (EncodeRequest& request : requests) {
    auto job = std::make_unique<EncodeJob>();
    job->request = std::move(request);
    job->memory = memory_;
    start(std::move(job), stream);
  }
}

EncodeResult EncodeStream::collect() {
  const std::unique_ptr<Job> job = take_oldest();
  EncodeResult result = std::move(static_cast<EncodeJob&>(*job).result);
  result.status = std::move(job->status);
  result.encode_time = job->duration;
  return result;
}

}  // namespace j2kcuda
