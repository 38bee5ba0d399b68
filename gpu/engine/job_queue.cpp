#include "engine/job_queue.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/brief_locks.h"
#include "runtime/error.h"
#include "runtime/geometry.h"
#include "runtime/trace.h"

namespace j2kcuda {
namespace {

// The report follows the upload, in a cache line of its own.
size_t report_offset(const Job& job) { return round_up(job.needs.upload_bytes, Job::kReportBytes); }

void check_not_cancelled(const Job& job) {
  if (job.cancelled) throw Error(StatusCode::kCancelled, "cancelled");
}

}  // namespace

JobQueue::JobQueue(std::shared_ptr<Engine> engine, uint64_t memory_cap)
    : engine_(std::move(engine)),
      workspaces_(engine_->device(), MemoryKind::kDevice, memory_cap),
      staging_(engine_->device(), MemoryKind::kPinned) {
  spin_before_sleeping(mutex_);
}

JobQueue::~JobQueue() {
  cancel();
  std::unique_lock lock(mutex_);
  finished_->wait(
      lock, [this] { return std::ranges::all_of(jobs_, [](const auto& job) { return job->done.load(); }); });
}

void JobQueue::announce(size_t jobs, std::optional<CudaStream> stream) {
  if (!stream) return;
  const std::lock_guard lock(mutex_);
  preparing_ += jobs;
}

void JobQueue::start(std::span<std::unique_ptr<Job>> jobs, std::optional<CudaStream> stream) {
  announce(jobs.size(), stream);
  for (std::unique_ptr<Job>& job : jobs) start_one(std::move(job), stream);
}

void JobQueue::start_one(std::unique_ptr<Job> job, std::optional<CudaStream> stream) {
  Job* started = job.get();
  job->owner = &owner_;
  job->stream = stream;
  job->needs = {};
  job->counters = {};
  job->cancelled = job->done = false;
  std::unique_lock lock(mutex_);
  const bool is_hurried = engine_->device() && engine_->launcher().spin_wait().enter(last_duration_);
  job->helpers = is_hurried ? &engine_->workers() : nullptr;
  if (const std::type_info* kind = &typeid(*started); std::exchange(last_kind_, kind) != kind)
    planning_of_kind_ = &engine_->launcher().planning_count(*kind);
  // Those for a caller's CUDA stream are gathered by this queue.
  job->planning = stream ? nullptr : planning_of_kind_;
  if (job->planning != nullptr) ++*job->planning;
  jobs_.push_back(std::move(job));
  lock.unlock();
  const auto task = [this, started] { prepare(*started); };
  is_hurried ? engine_->launcher().prepare(task) : engine_->workers().post(task, preparation_length_);
}

std::unique_ptr<Job> JobQueue::take_oldest() {
  std::unique_lock lock(mutex_);
  if (jobs_.empty()) fail(StatusCode::kBadArgument, "there is nothing to collect");
  if (const Job& oldest = *jobs_.front(); oldest.helpers != nullptr) {
    lock.unlock();
    engine_->launcher().spin_wait().watch([&] { return oldest.done.load(); });
    lock.lock();
  }
  finished_->wait(lock, [this] { return jobs_.front()->done.load(); });
  std::unique_ptr<Job> job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

void JobQueue::recycle(std::unique_ptr<Job> job) {
  if (!job->recycle()) return;
  job->status = {};
  const std::lock_guard lock(mutex_);
  spare_jobs_.push_back(std::move(job));
}

void JobQueue::cancel() {
  const std::lock_guard lock(mutex_);
  for (const auto& job : jobs_) job->cancelled = true;
}

size_t JobQueue::pending() const {
  const std::lock_guard lock(mutex_);
  return jobs_.size();
}

JobCounters JobQueue::counters() const {
  const std::lock_guard lock(mutex_);
  JobCounters counters = counters_;
  counters.working_memory = workspaces_.held_bytes();
  counters.allocations = workspaces_.allocations() + staging_.allocations();
  return counters;
}

void JobQueue::prepare(Job& job) {
  job.started = std::chrono::steady_clock::now();
  if (job.status.ok()) {
    job.status = guarded([&] {
      const TraceRange range("plan");
      check_not_cancelled(job);
      job.needs = job.plan(engine_->device() != nullptr);
    });
  }
  if (job.planning != nullptr) --*job.planning;
  admit(job);
}

// Takes the job on to its end, or to the launcher, or parks it until memory is released.
void JobQueue::admit(Job& job) {
  const auto has_work = [&] { return job.status.ok() && job.needs.workspace_bytes > 0; };
  while (has_work()) {
    std::unique_lock lock(mutex_);
    const uint64_t releases = releases_;
    lock.unlock();
    bool has_memory = false;
    job.status = guarded([&] { has_memory = take_memory(job); });
    lock.lock();
    if (has_memory) {
      retry_parked();
      break;
    }
    if (job.status.ok() && releases == releases_) {
      parked_.push_back(&job);
      return leave_preparation(job, false);
    }
  }
  const bool has_device = engine_->device() != nullptr;
  if (has_work()) {
    job.status = guarded([&] {
      const TraceRange range("stage");
      if (has_device) return job.write(job.staging.data(), job.staging.data() + report_offset(job));
      alignas(Job::kReportBytes) std::array<uint8_t, Job::kReportBytes> report{};
      job.write(job.workspace.data(), report.data());
      job.run_on_host();
    });
  }
  const bool staged = has_device && has_work();
  const bool is_brief = staged && std::chrono::steady_clock::now() - job.started < WorkerPool::kLongestBrief;
  preparation_length_ = is_brief ? WorkerPool::Length::kBrief : WorkerPool::Length::kAny;
  if (staged && !job.stream) return engine_->launcher().enqueue(std::array{&job});
  {
    const std::lock_guard lock(mutex_);
    leave_preparation(job, staged);
  }
  if (staged) return;
  release_memory(job);
  conclude(job);
}

bool JobQueue::take_memory(Job& job) {
  check_not_cancelled(job);
  job.workspace = workspaces_.take(job.needs.workspace_bytes, job.needs.pictures);
  if (const size_t bytes = job.workspace.size(), usual = usual_workspace_bytes_;
      bytes > usual || (bytes > 0 && 2 * bytes < usual))
    usual_workspace_bytes_ = bytes;
  if (job.workspace.empty() || !engine_->device()) return !job.workspace.empty();
  job.staging = staging_.take(report_offset(job) + Job::kReportBytes);
  if (job.staging.empty()) workspaces_.give_back(std::exchange(job.workspace, {}));
  return !job.staging.empty();
}

void JobQueue::release_memory(Job& job) {
  workspaces_.give_back(std::exchange(job.workspace, {}));
  staging_.give_back(std::exchange(job.staging, {}));
  const std::lock_guard lock(mutex_);
  ++releases_;
  retry_parked();
}

// Needs the lock. Frames for a caller's CUDA stream wait for each other, to go in one batch.
void JobQueue::leave_preparation(Job& job, bool staged) {
  if (!job.stream) return;
  if (staged) gathered_.push_back(&job);
  --preparing_;
  if (gathered_.empty() || (preparing_ > 0 && gathered_.size() < Batch::kMaxFrames)) return;
  engine_->launcher().enqueue(gathered_);
  gathered_.clear();
}

// Needs the lock. One is enough: if it finds memory it calls this again.
void JobQueue::retry_parked() {
  if (parked_.empty()) return;
  const auto oldest = std::ranges::min_element(parked_, {}, [](const Job* job) { return job->started; });
  Job* job = *oldest;
  parked_.erase(oldest);
  if (job->stream) ++preparing_;
  engine_->workers().post([this, job] { admit(*job); });
}

void JobQueue::ran(Job& job) {
  release_memory(job);
  if (job.helpers != nullptr || job.concludes_quickly()) return conclude(job);
  engine_->workers().post([this, &job] { conclude(job); });
}

void JobQueue::conclude(Job& job) {
  const TraceRange range("conclude");
  bool is_final = true;
  if (const Status failure = guarded([&] { is_final = job.conclude(); }); !failure.ok()) job.status = failure;
  if (!is_final) {
    ++job.counters.repeats;
    announce(1, job.stream);
    return engine_->workers().post([this, &job] { admit(job); });
  }
  job.duration = std::chrono::steady_clock::now() - job.started;
  if (engine_->device()) engine_->launcher().spin_wait().leave();
  std::unique_lock lock(mutex_);
  last_duration_ = job.duration;
  counters_.add(job.counters);
  ++releases_;
  retry_parked();
  job.done = true;
  if (!jobs_.front()->done) return;
  const std::shared_ptr<std::condition_variable> finished = finished_;
  lock.unlock();
  finished->notify_all();
}

}  // namespace j2kcuda
