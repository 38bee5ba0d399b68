// One client's jobs in an engine: many at a time go in, and they come out in the same order.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <typeinfo>
#include <vector>

#include "engine/engine.h"
#include "engine/job.h"

namespace j2kcuda {

constexpr uint64_t kDefaultMemoryCap = uint64_t{4} << 30;

// Any thread may call it, but only one at a time may collect. Jobs that do not fit under the memory cap wait
// for earlier ones.
class JobQueue {
 public:
  explicit JobQueue(std::shared_ptr<Engine> engine, uint64_t memory_cap = kDefaultMemoryCap);
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  ~JobQueue();

  // Gives a used job if there is one, since it has memory already.
  template <class Kind>
  std::unique_ptr<Kind> make() {
    const std::lock_guard lock(mutex_);
    while (!spare_jobs_.empty()) {
      std::unique_ptr<Job> job = std::move(spare_jobs_.back());
      spare_jobs_.pop_back();
      if (const Job& spare = *job; typeid(spare) == typeid(Kind))
        return std::unique_ptr<Kind>(static_cast<Kind*>(job.release()));
    }
    return std::make_unique<Kind>();
  }

  // Takes the jobs. With a CUDA stream they run on it, in as few batches as fit. One whose status is a
  // failure already does no work, and is collected in its turn.
  void start(std::span<std::unique_ptr<Job>> jobs, std::optional<CudaStream> stream = std::nullopt);

  // The same, with a job for each request.
  template <class Kind>
  void submit(std::span<decltype(Kind::request)> requests, std::optional<CudaStream> stream = std::nullopt) {
    announce(requests.size(), stream);
    for (auto& request : requests) {
      auto job = make<Kind>();
      job->request = std::move(request);
      start_one(std::move(job), stream);
    }
  }

  // Waits for the oldest job, which must be of that kind. Throws if none is pending.
  template <class Kind>
  auto collect() {
    std::unique_ptr<Job> job = take_oldest();
    auto result = static_cast<Kind&>(*job).take_result();
    recycle(std::move(job));
    return result;
  }

  // Jobs that have not reached the device yet end as kCancelled. They must still be collected.
  void cancel();

  [[nodiscard]] size_t pending() const;
  [[nodiscard]] JobCounters counters() const;
  // Of the largest job, until one needs less than half of that.
  [[nodiscard]] size_t usual_workspace_bytes() const { return usual_workspace_bytes_; }

 private:
  void announce(size_t jobs, std::optional<CudaStream> stream);
  void start_one(std::unique_ptr<Job> job, std::optional<CudaStream> stream);
  std::unique_ptr<Job> take_oldest();
  void recycle(std::unique_ptr<Job> job);
  void prepare(Job& job);
  void admit(Job& job);
  bool take_memory(Job& job);
  void release_memory(Job& job);
  void leave_preparation(Job& job, bool staged);
  void retry_parked();
  void ran(Job& job);
  void conclude(Job& job);

  const std::shared_ptr<Engine> engine_;
  JobOwner owner_{[this](Job& job) { ran(job); }, ResultMemory(engine_->device())};
  MemoryPool workspaces_;
  MemoryPool staging_;
  std::atomic<WorkerPool::Length> preparation_length_ = WorkerPool::Length::kAny;  // The last job's.
  std::atomic<size_t> usual_workspace_bytes_ = 0;

  mutable std::mutex mutex_;
  // Shared with who signals it, since the queue may be destroyed as soon as its last job is seen done.
  const std::shared_ptr<std::condition_variable> finished_ = std::make_shared<std::condition_variable>();
  std::deque<std::unique_ptr<Job>> jobs_;  // Oldest first.
  std::vector<std::unique_ptr<Job>> spare_jobs_;
  std::deque<Job*> parked_;  // Waiting for memory.
  uint64_t releases_ = 0;
  std::vector<Job*> gathered_;  // Staged for a caller's CUDA stream.
  size_t preparing_ = 0;        // Those for a caller's CUDA stream that a worker has or will get.
  const std::type_info* last_kind_ = nullptr;
  std::atomic<int>* planning_of_kind_ = nullptr;
  std::chrono::nanoseconds last_duration_{};
  JobCounters counters_;
};

}  // namespace j2kcuda
