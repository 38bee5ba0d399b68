// One client's frames in an engine: many at a time go in, and their results come out in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "engine/engine.h"
#include "engine/job.h"

namespace j2kcuda {

constexpr uint64_t kDefaultMemoryCap = uint64_t{4} << 30;

// Any thread may call it. Frames that do not fit under the memory cap wait for earlier ones.
class DecodeStream final : private JobOwner {
 public:
  explicit DecodeStream(std::shared_ptr<Engine> engine, uint64_t memory_cap = kDefaultMemoryCap);
  DecodeStream(const DecodeStream&) = delete;
  DecodeStream& operator=(const DecodeStream&) = delete;
  ~DecodeStream();

  // Takes the requests' contents. With a CUDA stream they run on it, in as few batches as fit.
  void submit(std::span<DecodeRequest> requests, std::optional<CudaStream> stream = std::nullopt);

  // Waits for the oldest frame that has not been collected, of which there must be one.
  DecodeResult collect();

  // Frames that have not reached the device yet end as kCancelled. They must still be collected.
  void cancel();

  [[nodiscard]] DecodeStatistics statistics() const;

 private:
  void prepare(Job& job);
  void admit(Job& job);
  bool take_memory(Job& job);
  void run_on_host(Job& job);
  void leave_preparation(Job& job, bool staged);
  void retry_parked();
  void finish(Job& job) override;

  const std::shared_ptr<Engine> engine_;
  MemoryPool workspaces_;
  MemoryPool staging_;

  mutable std::mutex mutex_;
  std::condition_variable finished_;
  std::deque<std::unique_ptr<Job>> jobs_;  // Oldest first.
  std::vector<std::unique_ptr<Job>> spare_jobs_;
  std::deque<Job*> parked_;  // Waiting for memory.
  uint64_t releases_ = 0;
  std::vector<Job*> gathered_;  // Staged for a caller's stream.
  size_t preparing_ = 0;        // Those for a caller's stream that a worker has or will get.
  DecodeStatistics statistics_;
};

}  // namespace j2kcuda
