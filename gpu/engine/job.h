// One frame's work while it is in the engine. The kinds of job are in jobs/.
#pragma once

#include <j2kcuda/status.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "runtime/result_memory.h"
#include "runtime/worker_pool.h"
#include "runtime/workspace.h"

namespace j2kcuda {

struct JobCounters {
  uint64_t blocks = 0;
  uint64_t bytes_to_device = 0;
  uint64_t bytes_from_device = 0;
  uint64_t shared_launch_frames = 0;  // Frames that were launched beside another queue's.
  uint64_t repeats = 0;               // Extra runs of frames: to meet a byte cap, or of a JPEG on the host.
  uint64_t working_memory = 0;        // Held now.
  uint64_t allocations = 0;

  void add(const JobCounters& other) {
    for (const auto counter :
         {&JobCounters::blocks, &JobCounters::bytes_to_device, &JobCounters::bytes_from_device,
          &JobCounters::shared_launch_frames, &JobCounters::repeats})
      this->*counter += other.*counter;
  }
};

struct JobResult {
  Status status;
  std::chrono::nanoseconds duration{};  // From the start of planning; waiting for a worker is left out.
};

class Job;
struct Launch;

// What a job needs of its queue. It is no base class, since jobs may still end while the queue is destroyed.
struct JobOwner {
  std::function<void(Job&)> ran;  // Called once nothing on the device touches the job's memory any more.
  ResultMemory memory;
};

// The engine calls the virtual methods in their order here. They may throw Error.
class Job {
 public:
  virtual ~Job() = default;

  struct Needs {
    size_t upload_bytes = 0;        // The start of the workspace.
    size_t workspace_bytes = 0;     // With none, the job goes straight to `conclude`.
    uint32_t warps = 0;             // Warps needed at one code-block per GPU thread; used to size batches.
    uint32_t spreadable_warps = 0;  // As in DeviceLoad.
    size_t fetched_bytes = 0;       // What `launch` uploads by itself.
    size_t returned_bytes = 0;      // The download that counts towards a batch's size.
    size_t pictures = 1;            // The memory cap holds for each.
    bool has_long_kernel = false;   // It keeps its launch thread so long that larger batches pay.
  };
  virtual Needs plan(bool /*has_device*/) { return {}; }

  // Writes the upload to `to`. `report` is kReportBytes of host memory that the stages can write.
  static constexpr size_t kReportBytes = 64;
  virtual void write(uint8_t* /*to*/, uint8_t* /*report*/) {}

  // CPU path.
  virtual void run_on_host() {}

  // GPU path. Called on the batch's first job; launches the kernels for every job in it.
  virtual void launch(const Launch&) {}
  // Called on each job when those kernels have run. Returns whether it has queued more copies.
  virtual bool download(DeviceQueue&) { return false; }

  // Called even after a failure, and without the workspace. Returns false if the job must run again.
  virtual bool conclude() { return true; }
  [[nodiscard]] virtual bool concludes_quickly() const { return true; }

  // A kind of job that gives more hides this with its own.
  JobResult take_result() { return {std::move(status), duration}; }
  // Lets go of the request. Returns whether the job is worth using again, for the memory that it has grown.
  virtual bool recycle() { return false; }

  JobOwner* owner = nullptr;
  std::optional<CudaStream> stream;      // The caller's, if the frame must run on it.
  WorkerPool* helpers = nullptr;         // If the frame is hurried.
  std::atomic<int>* planning = nullptr;  // Counts the jobs that are being planned and could share its batch.
  Needs needs;
  MemoryPool::Block workspace;
  MemoryPool::Block staging;  // Pinned: the upload and the report.

  std::chrono::steady_clock::time_point started;
  std::chrono::nanoseconds duration{};
  Status status;
  JobCounters counters;
  std::atomic<bool> cancelled = false;
  std::atomic<bool> done = false;

 protected:
  // A job may contain another as one of its steps. The step works in this job's workspace, from `offset` on.
  void write_step(Job& step, uint64_t offset, uint8_t* to, uint8_t* report) const {
    step.owner = owner;
    step.helpers = helpers;
    step.workspace = workspace.subspan(offset);
    step.write(to + offset, report);
  }
  bool conclude_step(Job& step) {
    step.status = status;
    const bool is_final = step.conclude();
    status = step.status;
    counters.add(std::exchange(step.counters, {}));
    return is_final;
  }
};

// A value for each job of a batch, with no allocation.
template <class T>
struct ForEachJob {
  std::array<T, Batch::kMaxFrames> values{};
  size_t count = 0;

  operator std::span<const T>() const { return {values.data(), count}; }
};

// Jobs of one kind that go to the device together.
struct Launch {
  std::span<Job* const> jobs;
  DeviceQueue& queue;
  CudaStream stream;
  DeviceLoad load;

  template <class Kind, class Visit>
  void for_each(Visit visit) const {
    for (Job* job : jobs) visit(static_cast<Kind&>(*job));
  }

  template <class Kind, class Get>
  [[nodiscard]] auto gather(Get get) const {
    ForEachJob<std::invoke_result_t<Get, Kind&>> all;
    for_each<Kind>([&](Kind& job) { all.values[all.count++] = get(job); });
    return all;
  }

  // The jobs' workspaces from an offset in each, for a stage that has tables of its own.
  template <class Kind, class OffsetOf>
  [[nodiscard]] Batch batch_at(OffsetOf offset_of) const {
    Batch all{};
    for_each<Kind>(
        [&](Kind& job) { all.frames[all.count++] = Workspace(job.workspace.data() + offset_of(job)); });
    return all;
  }
  [[nodiscard]] Batch batch() const {
    return batch_at<Job>([](Job&) { return 0; });
  }

  // Launches the step that each of the jobs contains.
  template <class Kind, class Step>
  void launch_step(Step Kind::* step) const {
    const auto steps = gather<Kind>([&](Kind& job) -> Job* { return &(job.*step); });
    steps.values[0]->launch({steps, queue, stream, load});
  }
};

}  // namespace j2kcuda
