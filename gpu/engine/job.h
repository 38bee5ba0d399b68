// A frame while it is in the engine, whether it is decoded or encoded.
#pragma once

#include <j2kcuda/status.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <span>

#include "runtime/frame_tables.h"
#include "runtime/memory_pool.h"
#include "runtime/worker_pool.h"

namespace j2kcuda {

struct Statistics {
  uint64_t blocks = 0;
  uint64_t bytes_to_device = 0;
  uint64_t bytes_from_device = 0;
  uint64_t shared_launch_frames = 0;  // Frames that were launched beside another stream's.
  uint64_t repeats = 0;               // Extra runs of frames, to meet a byte cap.
  uint64_t working_memory = 0;        // Held now.
  uint64_t allocations = 0;
};

class Job;

// It is no base class, since a stream's jobs may still end while its destructor runs.
struct JobOwner {
  // Called once nothing on the device touches the job's memory any more.
  std::function<void(Job&)> ran;
};

// Its methods are called in their order here, and may throw Error.
class Job {
 public:
  virtual ~Job() = default;

  struct Needs {
    size_t upload_bytes = 0;  // The start of the workspace.
    size_t workspace_bytes = 0;
    uint32_t warps = 0;  // A measure of its block coding: those it would take with a block to a lane.
    uint32_t classic_groups = 0;
    size_t fetched_bytes = 0;  // What its launch uploads besides.
  };
  virtual Needs plan(bool has_device) = 0;

  // Writes the upload to `to`. `report` is kReportBytes of host memory that the stages can write.
  static constexpr size_t kReportBytes = 64;
  virtual void write(uint8_t* to, uint8_t* report) = 0;

  virtual void run_on_host() = 0;

  // Or, on a lane: one job launches the stages for all of its batch, which are of its own type. After
  // a wait each may queue what it then knows that it needs, and says if it did.
  virtual void launch(const Batch& batch, std::span<Job* const> jobs, uint32_t split, Queue& queue,
                      CudaStream stream) = 0;
  virtual bool download(Queue& queue) = 0;

  // The workspace is gone by now. Returns false if the job must be written and run again.
  virtual bool conclude() = 0;
  [[nodiscard]] virtual bool concludes_quickly() const = 0;

  JobOwner* owner = nullptr;
  std::optional<CudaStream> stream;  // The caller's, if the frame must run on it.
  WorkerPool* helpers = nullptr;     // If the frame is hurried.
  Needs needs;
  MemoryPool::Block workspace;
  MemoryPool::Block staging;  // Pinned: the upload and the report.

  std::chrono::steady_clock::time_point started;
  std::chrono::nanoseconds duration{};  // Waiting for the first worker is left out.
  Status status;
  Statistics statistics;
  std::atomic<bool> cancelled = false;
  std::atomic<bool> done = false;
};

// A value for each job of a batch, with no allocation.
template <class T>
struct ForEachJob {
  std::array<T, Batch::kMaxFrames> values{};
  size_t count = 0;

  operator std::span<const T>() const { return {values.data(), count}; }
};

template <class Kind, class Get>
auto gather(std::span<Job* const> jobs, Get get) {
  ForEachJob<std::invoke_result_t<Get, Kind&>> all;
  for (Job* job : jobs) all.values[all.count++] = get(static_cast<Kind&>(*job));
  return all;
}

// The parts of a batch's workspaces that start at an offset in each, for a stage that has tables of its own.
inline Batch parts_of(Batch batch, std::span<const uint64_t> offsets) {
  for (uint32_t i = 0; i < batch.count; ++i)
    batch.frames[i] = Workspace(batch.frames[i].at<uint8_t>(offsets[i]));
  return batch;
}

}  // namespace j2kcuda
