#include "engine/launcher.h"

#include <pthread.h>

#include <algorithm>
#include <typeinfo>

#include "runtime/brief_locks.h"
#include "runtime/error.h"
#include "runtime/trace.h"
#include "runtime/transfers.h"

namespace j2kcuda {
namespace {

// A batch ends at the first of these. Past them it would only hold its first frames back, and keep
// its upload from overlapping other batches' kernels.
constexpr uint64_t kBatchWarpsPerMultiprocessor = 16;
constexpr uint64_t kBatchUploadBytes = uint64_t{32} << 20;
constexpr uint64_t kBatchWorkspaceBytes = uint64_t{768} << 20;

void queue_batch(const Launch& launch) {
  const std::span<Job* const> jobs = launch.jobs;
  const TraceRange range("launch");
  const bool shared =
      std::ranges::any_of(jobs, [&](const Job* job) { return job->owner != jobs.front()->owner; });
  Uploads uploads{};
  for (size_t i = 0; i < jobs.size(); ++i) {
    Job& job = *jobs[i];
    if (job.needs.upload_bytes > kLargestKernelUpload) {
      launch.queue.copy(job.workspace.data(), job.staging.data(), job.needs.upload_bytes);
    } else {
      uploads.sources[i] = job.staging.data();
      uploads.bytes[i] = static_cast<uint32_t>(job.needs.upload_bytes);
    }
    job.counters.bytes_to_device += job.needs.upload_bytes + job.needs.fetched_bytes;
    job.counters.shared_launch_frames = shared ? 1 : 0;
  }
  launch_uploads(launch.batch(), uploads, launch.stream);
  jobs.front()->launch(launch);
}

Status run_batch(DeviceQueue& queue, std::span<Job* const> jobs, DeviceLoad load, const SpinWait& spin_wait) {
  CudaStream stream = queue.select(jobs.front()->stream);
  const auto wait = [&] {
    launch_downloads(queue.noted_downloads, stream);
    queue.noted_downloads.clear();
    const TraceRange range("wait for the GPU");
    spin_wait.watch([&] { return !queue.is_busy(); });
    queue.wait();
  };
  const Status queued = guarded([&] { queue_batch({jobs, queue, stream, load}); });
  // Even after a failure, what was queued must end before its memory is used again.
  const Status ran = guarded(wait);
  if (!queued.ok() || !ran.ok()) return queued.ok() ? ran : queued;
  bool downloads = false;
  for (Job* job : jobs) job->status = guarded([&] { downloads |= job->download(queue); });
  downloads |= std::ranges::any_of(jobs, [](const Job* job) { return !job->status.ok(); });
  return downloads ? guarded(wait) : Status();
}

}  // namespace

Launcher::Launcher(std::shared_ptr<Device> device, int threads) : device_(std::move(device)) {
  spin_before_sleeping(mutex_);
  if (device_) load_.multiprocessors = device_->multiprocessors();
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
}

Launcher::~Launcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
}

void Launcher::enqueue(std::span<Job* const> jobs) {
  {
    const std::lock_guard lock(mutex_);
    for (Job* job : jobs) {
      ready_.push_back(job);
      load_.spreadable_warps += job->needs.spreadable_warps;
    }
  }
  wake_.notify_one();
}

void Launcher::prepare(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  wake_.notify_one();
}

size_t Launcher::waiting() const {
  const std::lock_guard lock(mutex_);
  return ready_.size();
}

void Launcher::take_batch(std::vector<Job*>& jobs) {
  const auto multiprocessors = static_cast<uint64_t>(device_->multiprocessors());
  const std::optional<CudaStream> stream = ready_.front()->stream;
  uint64_t warps = 0;
  uint64_t upload_bytes = 0;
  uint64_t workspace_bytes = 0;
  const Job& first = *ready_.front();
  for (auto next = ready_.begin(); next != ready_.end() && jobs.size() < Batch::kMaxFrames;) {
    const Job& job = **next;
    if (job.stream != stream || typeid(job) != typeid(first)) {
      ++next;
      continue;
    }
    jobs.push_back(*next);
    next = ready_.erase(next);
    warps += job.needs.warps;
    upload_bytes += job.needs.upload_bytes + job.needs.fetched_bytes;
    workspace_bytes += job.needs.workspace_bytes;
    const uint64_t most_workspace_bytes = (job.needs.has_long_kernel ? 2 : 1) * kBatchWorkspaceBytes;
    // Batches on a caller's CUDA stream cannot overlap, so there the larger the better.
    if (!stream && (warps >= kBatchWarpsPerMultiprocessor * multiprocessors ||
                    upload_bytes >= kBatchUploadBytes || workspace_bytes >= most_workspace_bytes)) {
      break;
    }
  }
  if (!ready_.empty()) wake_.notify_one();
}

void Launcher::work() {
  pthread_setname_np(pthread_self(), "j2kcuda-launch");
  std::unique_ptr<DeviceQueue> queue;
  const Status opened = guarded([&] { queue = device_->make_queue(); });
  std::vector<Job*> jobs;
  for (std::unique_lock lock(mutex_);; jobs.clear()) {
    wake_.wait(lock, [this] { return stopping_ || !ready_.empty() || !tasks_.empty(); });
    if (!tasks_.empty()) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
      continue;
    }
    if (ready_.empty()) return;
    take_batch(jobs);
    const DeviceLoad load = load_;
    lock.unlock();
    const Status status = opened.ok() ? run_batch(*queue, jobs, load, spin_wait_) : opened;
    lock.lock();
    for (const Job* job : jobs) load_.spreadable_warps -= job->needs.spreadable_warps;
    lock.unlock();
    for (Job* job : jobs) {
      if (!status.ok()) job->status = status;
      job->owner->ran(*job);
    }
    lock.lock();
  }
}

}  // namespace j2kcuda
