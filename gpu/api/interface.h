// What the public decoder, encoder and transcoder share.
#pragma once

#include <j2kcuda/options.h>

#include "engine/job_queue.h"
#include "runtime/error.h"
#include "stages/image/rendering.h"

namespace j2kcuda {

inline std::shared_ptr<Engine> engine_for(const Options& options) {
  if (options.backend == Backend::kCpu) return Engine::shared(nullptr);
  return Engine::shared(options.context != nullptr ? options.context : primary_context(options.device_id));
}

// Starts a job for each picture. One whose request cannot be made still gets a job, which holds the reason.
template <class Kind, class Input, class MakeRequest>
void submit_each(JobQueue& queue, std::span<const Input> pictures, std::optional<CudaStream> stream,
                 MakeRequest make_request) {
  constexpr uintptr_t kPerThreadStream = 2;
  std::vector<std::unique_ptr<Job>> jobs;
  for (const Input& picture : pictures) {
    auto job = queue.make<Kind>();
    job->status = guarded([&] {
      if (stream && reinterpret_cast<uintptr_t>(*stream) == kPerThreadStream)
        fail(StatusCode::kBadArgument,
             "cudaStreamPerThread cannot be used, since other threads queue the work");
      job->request = make_request(picture);
    });
    jobs.push_back(std::move(job));
  }
  queue.start(jobs, stream);
}

// A blocking call, made of the asynchronous ones.
template <class Codec, class Input, class... Stream>
auto submit_and_collect(Codec& codec, std::span<const Input> pictures, Stream... stream) {
  if (codec.pending() > 0)
    fail(StatusCode::kBadArgument, "submitted pictures must be collected before a blocking call");
  codec.submit(pictures, stream...);
  std::vector<decltype(codec.collect())> results;
  while (results.size() < pictures.size()) results.push_back(codec.collect());
  return results;
}

// Throws unless the plane lies within the caller's `size` bytes at `memory`, aligned to its samples.
inline void check_plane(size_t index, const void* memory, size_t size, size_t offset, size_t pitch,
                        PlaneShape shape, int sample_bytes) {
  if (memory == nullptr) fail(StatusCode::kBadArgument, "the picture has no memory");
  if (pitch < shape.row_bytes)
    fail(StatusCode::kBadArgument, "plane ", index, " has a pitch of ", pitch, " but rows of ",
         shape.row_bytes, " bytes");
  if (shape.rows == 0) return;
  if (offset > size || shape.row_bytes > size - offset ||
      shape.rows - 1 > (size - offset - shape.row_bytes) / pitch) {
    fail(StatusCode::kBadArgument, "plane ", index, " reaches past the memory's ", size, " bytes");
  }
  if (((reinterpret_cast<uintptr_t>(memory) + offset) | pitch) % sample_bytes != 0) {
    fail(StatusCode::kBadArgument, "plane ", index, " is not aligned to its ", 8 * sample_bytes,
         "-bit samples");
  }
}

}  // namespace j2kcuda
