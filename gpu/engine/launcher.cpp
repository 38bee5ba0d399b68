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
// its copies over the bus from overlapping other batches' kernels.
constexpr uint64_t kBatchWarpsPerMultiprocessor = 16;
constexpr uint64_t kBatchBusBytes = uint64_t{32} << 20;
constexpr uint64_t kBatchWorkspaceBytes = uint64_t{768} << 20;

int others_planning(const Job& job) { return job.planning != nullptr ? job.planning->load() : 0; }

// What the jobs of a batch come to.
class BatchSize {
 public:
  explicit BatchSize(const DeviceLoad& load)
      : most_warps_(kBatchWarpsPerMultiprocessor * load.multiprocessors) {}

  // Returns whether the batch is full with it.
  bool add(const Job& job) {
    warps_ += job.needs.warps;
    bus_bytes_ += job.needs.upload_bytes + job.needs.fetched_bytes + job.needs.returned_bytes;
    workspace_bytes_ += job.needs.workspace_bytes;
    return warps_ >= most_warps_ || bus_bytes_ >= kBatchBusBytes ||
           workspace_bytes_ >= (job.needs.has_long_kernel ? 2 : 1) * kBatchWorkspaceBytes;
  }

 private:
  const uint64_t most_warps_;
  uint64_t warps_ = 0;
  uint64_t bus_bytes_ = 0;
  uint64_t workspace_bytes_ = 0;
};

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

Launcher::Launcher(std::shared_ptr<Device> device, int threads, std::chrono::milliseconds longest_gathering)
    : device_(std::move(device)), longest_gathering_(longest_gathering) {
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
    const bool were_none = ready_.empty();
    if (were_none) gathering_ends_ = std::chrono::steady_clock::now() + longest_gathering_;
    for (Job* job : jobs) {
      ready_.push_back(job);
      load_.spreadable_warps += job->needs.spreadable_warps;
    }
    if (!were_none && !has_batch()) return;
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

std::atomic<int>& Launcher::planning_count(const std::type_info& kind) {
  const std::lock_guard lock(mutex_);
  return planning_[kind];
}

size_t Launcher::waiting() const {
  const std::lock_guard lock(mutex_);
  return ready_.size();
}

// The first frames of a burst would take a launch thread each, and leave the GPU nearly idle until they are
// done. So while more are being planned, each running batch doubles the frames that the next one waits for.
// No job of another kind is held up by that.
bool Launcher::has_batch() const {
  if (ready_.empty()) return false;
  const Job& first = *ready_.front();
  const size_t enough = std::min(size_t{1} << running_batches_, size_t{Batch::kMaxFrames});
  if (others_planning(first) == 0 || ready_.size() >= enough ||
      std::chrono::steady_clock::now() >= gathering_ends_)
    return true;
  BatchSize size(load_);
  return std::ranges::any_of(
      ready_, [&](const Job* job) { return job->planning != first.planning || size.add(*job); });
}

void Launcher::take_batch(std::vector<Job*>& jobs) {
  const std::optional<CudaStream> stream = ready_.front()->stream;
  BatchSize size(load_);
  const Job& first = *ready_.front();
  for (auto next = ready_.begin(); next != ready_.end() && jobs.size() < Batch::kMaxFrames;) {
    const Job& job = **next;
    if (job.stream != stream || typeid(job) != typeid(first)) {
      ++next;
      continue;
    }
    jobs.push_back(*next);
    next = ready_.erase(next);
    // Batches on a caller's CUDA stream cannot overlap, so there the larger the better.
    if (size.add(job) && !stream) break;
  }
  if (!ready_.empty()) wake_.notify_one();
}

void Launcher::work() {
  pthread_setname_np(pthread_self(), "j2kcuda-launch");
  std::unique_ptr<DeviceQueue> queue;
  const Status opened = guarded([&] { queue = device_->make_queue(); });
  std::vector<Job*> jobs;
  for (std::unique_lock lock(mutex_);; jobs.clear()) {
    while (!stopping_ && tasks_.empty() && !has_batch()) {
      if (ready_.empty()) {
        wake_.wait(lock);
      } else {
        // A copy, since another thread may move the deadline during the wait.
        wake_.wait_until(lock, std::chrono::steady_clock::time_point(gathering_ends_));
      }
    }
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
    // Frames that are on their way will soon fill the device too.
    DeviceLoad load = load_;
    load.spreadable_warps += uint64_t{jobs.front()->needs.spreadable_warps} * others_planning(*jobs.front());
    ++running_batches_;
    lock.unlock();
    const Status status = opened.ok() ? run_batch(*queue, jobs, load, spin_wait_) : opened;
    lock.lock();
    --running_batches_;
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
