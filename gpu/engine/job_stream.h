// One client's frames in an engine: many at a time go in, and they come out in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/engine.h"
#include "engine/job.h"

namespace j2kcuda {

constexpr uint64_t kDefaultMemoryCap = uint64_t{4} << 30;

// Any thread may call it. Frames that do not fit under the memory cap wait for earlier ones.
class JobStream {
 public:
  explicit JobStream(std::shared_ptr<Engine> engine, uint64_t memory_cap = kDefaultMemoryCap);
  JobStream(const JobStream&) = delete;
  JobStream& operator=(const JobStream&) = delete;
  virtual ~JobStream();

  // Frames that have not reached the device yet end as kCancelled. They must still be collected.
  void cancel();

  [[nodiscard]] Statistics statistics() const;

 protected:
  // With a CUDA stream the jobs that were announced together run on it, in as few batches as fit.
  void announce(size_t jobs, std::optional<CudaStream> stream);
  void start(std::unique_ptr<Job> job, std::optional<CudaStream> stream);

  // Moves each request into a job of its own.
  template <class Kind, class Request>
  void start_all(std::span<Request> requests, std::optional<CudaStream> stream) {
    announce(requests.size(), stream);
    for (Request& request : requests) {
      auto job = take_spare<Kind>();
      job->request = std::move(request);
      start(std::move(job), stream);
    }
  }

  // Waits for the oldest job, of which there must be one.
  std::unique_ptr<Job> take_oldest();

  // Jobs are kept for the memory that they have grown.
  void keep_spare(std::unique_ptr<Job> job);
  template <class Kind>
  std::unique_ptr<Kind> take_spare() {
    const std::lock_guard lock(mutex_);
    while (!spare_jobs_.empty()) {
      std::unique_ptr<Job> job = std::move(spare_jobs_.back());
      spare_jobs_.pop_back();
      if (dynamic_cast<Kind*>(job.get()) != nullptr)
        return std::unique_ptr<Kind>(static_cast<Kind*>(job.release()));
    }
    return std::make_unique<Kind>();
  }

  [[nodiscard]] const std::shared_ptr<Device>& device() const { return engine_->device(); }

 private:
  void prepare(Job& job);
  void admit(Job& job);
  bool take_memory(Job& job);
  void release_memory(Job& job);
  void leave_preparation(Job& job, bool staged);
  void retry_parked();
  void ran(Job& job);
  void conclude(Job& job);

  JobOwner owner_{[this](Job& job) { ran(job); }};
  const std::shared_ptr<Engine> engine_;
  MemoryPool workspaces_;
  MemoryPool staging_;
  std::atomic<WorkerPool::Length> preparation_length_ = WorkerPool::Length::kAny;  // The last job's.

  mutable std::mutex mutex_;
  // Shared with who signals it, since the stream may be destroyed as soon as its last job is seen done.
  const std::shared_ptr<std::condition_variable> finished_ = std::make_shared<std::condition_variable>();
  std::deque<std::unique_ptr<Job>> jobs_;  // Oldest first.
  std::vector<std::unique_ptr<Job>> spare_jobs_;
  std::deque<Job*> parked_;  // Waiting for memory.
  uint64_t releases_ = 0;
  std::vector<Job*> gathered_;  // Staged for a caller's stream.
  size_t preparing_ = 0;        // Those for a caller's stream that a worker has or will get.
  std::chrono::nanoseconds last_duration_{};
  Statistics statistics_;
};

}  // namespace j2kcuda
