#include "engine/decode_stream.h"

#include <algorithm>
#include <utility>

#include "engine/stages.h"
#include "runtime/error.h"

namespace j2kcuda {
namespace {

// The fault flag follows the upload, in a cache line of its own.
constexpr size_t kFlagAlignment = 64;

size_t flag_offset(const FramePlan& plan) { return round_up(plan.upload_bytes(), kFlagAlignment); }

void check_not_cancelled(const Job& job) {
  if (job.cancelled) throw Error(StatusCode::kCancelled, "cancelled");
}

}  // namespace

DecodeStream::DecodeStream(std::shared_ptr<Engine> engine, uint64_t memory_cap)
    : engine_(std::move(engine)),
      workspaces_(engine_->device(), MemoryKind::kDevice, memory_cap),
      staging_(engine_->device(), MemoryKind::kPinned) {}

DecodeStream::~DecodeStream() {
  cancel();
  std::unique_lock lock(mutex_);
  finished_.wait(lock,
                 [this] { return std::ranges::all_of(jobs_, [](const auto& job) { return job->done; }); });
}

void DecodeStream::submit(std::span<DecodeRequest> requests, std::optional<CudaStream> stream) {
  if (stream) {
    const std::lock_guard lock(mutex_);
    preparing_ += requests.size();
  }
  for (DecodeRequest& request : requests) {
    std::unique_lock lock(mutex_);
    if (spare_jobs_.empty()) spare_jobs_.push_back(std::make_unique<Job>());
    Job* job = jobs_.emplace_back(std::move(spare_jobs_.back())).get();
    spare_jobs_.pop_back();
    job->owner = this;
    job->request = std::move(request);
    job->stream = stream;
    job->statistics = {};
    job->cancelled = job->done = false;
    lock.unlock();
    engine_->workers().post([this, job] { prepare(*job); });
  }
}

DecodeResult DecodeStream::collect() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return jobs_.front()->done; });
  Job& job = *spare_jobs_.emplace_back(std::move(jobs_.front()));
  jobs_.pop_front();
  if (job.request.header.layout->planning_bytes() > limits::kKeptPlanningBytes) job.plan = {};
  job.request = {};
  return std::exchange(job.result, {});
}

void DecodeStream::cancel() {
  const std::lock_guard lock(mutex_);
  for (const auto& job : jobs_) job->cancelled = true;
}

DecodeStatistics DecodeStream::statistics() const {
  const std::lock_guard lock(mutex_);
  DecodeStatistics statistics = statistics_;
  statistics.working_memory = workspaces_.held_bytes();
  statistics.allocations = workspaces_.allocations() + staging_.allocations();
  return statistics;
}

void DecodeStream::prepare(Job& job) {
  job.started = std::chrono::steady_clock::now();
  job.result.status = guarded([&] {
    check_not_cancelled(job);
    if (job.request.surface.on_device && !engine_->device()) {
      fail(StatusCode::kBadArgument, "the CPU backend cannot write to device memory");
    }
    job.plan.build(job.request, engine_->device() && !job.request.surface.on_device);
  });
  admit(job);
}

// Takes the job on to its end, or to the launcher, or parks it until memory is released.
void DecodeStream::admit(Job& job) {
  while (job.result.status.ok()) {
    std::unique_lock lock(mutex_);
    const uint64_t releases = releases_;
    lock.unlock();
    bool has_memory = false;
    job.result.status = guarded([&] { has_memory = take_memory(job); });
    lock.lock();
    if (has_memory) {
      retry_parked();
      break;
    }
    if (job.result.status.ok() && releases == releases_) {
      parked_.push_back(&job);
      return leave_preparation(job, false);
    }
  }
  if (job.result.status.ok() && engine_->device()) {
    job.fault_flag = reinterpret_cast<uint32_t*>(job.staging.data() + flag_offset(job.plan));
    job.plan.write(job.request, job.staging.data(), job.workspace.data(), job.fault_flag);
    const std::lock_guard lock(mutex_);
    return leave_preparation(job, true);
  }
  if (job.result.status.ok()) run_on_host(job);
  {
    const std::lock_guard lock(mutex_);
    leave_preparation(job, false);
  }
  finish(job);
}

bool DecodeStream::take_memory(Job& job) {
  check_not_cancelled(job);
  if (engine_->device()) {
    job.staging = staging_.take(flag_offset(job.plan) + kFlagAlignment);
    if (job.staging.empty()) return false;
  }
  job.workspace = workspaces_.take(job.plan.workspace_bytes());
  if (job.workspace.empty()) staging_.give_back(std::exchange(job.staging, {}));
  return !job.workspace.empty();
}

void DecodeStream::run_on_host(Job& job) {
  const Status failure = guarded([&] {
    const Workspace frame(job.workspace.data());
    uint32_t fault_flag = 0;
    job.plan.write(job.request, job.workspace.data(), job.workspace.data(), &fault_flag);
    run_stages_on_host(frame);
    const Table<BlockStatus>& statuses = frame.tables().statuses;
    job.result.status = job.plan.verdict(*job.request.header.layout, {frame[statuses], statuses.count});
  });
  if (!failure.ok()) job.result.status = failure;
}

// Needs the lock. Frames for a caller's stream wait for each other, to go in one batch.
void DecodeStream::leave_preparation(Job& job, bool staged) {
  if (staged) gathered_.push_back(&job);
  if (job.stream) --preparing_;
  if (gathered_.empty() || (job.stream && preparing_ > 0 && gathered_.size() < Batch::kMaxFrames)) return;
  engine_->launcher().enqueue(gathered_);
  gathered_.clear();
}

// Needs the lock. One is enough: if it finds memory it calls this again.
void DecodeStream::retry_parked() {
  if (parked_.empty()) return;
  const auto oldest = std::ranges::min_element(parked_, {}, [](const Job* job) { return job->started; });
  Job* job = *oldest;
  parked_.erase(oldest);
  if (job->stream) ++preparing_;
  engine_->workers().post([this, job] { admit(*job); });
}

void DecodeStream::finish(Job& job) {
  workspaces_.give_back(std::exchange(job.workspace, {}));
  staging_.give_back(std::exchange(job.staging, {}));
  job.result.decode_time = std::chrono::steady_clock::now() - job.started;
  const std::lock_guard lock(mutex_);
  if (job.result.status.has_picture()) statistics_.blocks += job.plan.tables().blocks.count;
  statistics_.bytes_to_device += job.statistics.bytes_to_device;
  statistics_.bytes_from_device += job.statistics.bytes_from_device;
  statistics_.shared_launch_frames += job.statistics.shared_launch_frames;
  ++releases_;
  retry_parked();
  job.done = true;
  // Under the lock, since the stream may be destroyed as soon as its last job is seen done.
  if (jobs_.front()->done) finished_.notify_all();
}

}  // namespace j2kcuda
