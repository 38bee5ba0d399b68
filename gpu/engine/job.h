// A frame while it is in the engine.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <span>

#include "engine/frame_plan.h"
#include "engine/request.h"
#include "runtime/memory_pool.h"

namespace j2kcuda {

struct Job;

class JobOwner {
 public:
  // Called once the job's result is set and nothing touches its memory any more.
  virtual void finish(Job& job) = 0;

 protected:
  ~JobOwner() = default;
};

struct Job {
  JobOwner* owner = nullptr;
  DecodeRequest request;
  std::optional<CudaStream> stream;  // The caller's, if the frame must be decoded on it.
  FramePlan plan;
  MemoryPool::Block workspace;
  MemoryPool::Block staging;  // Pinned: what is uploaded, and the fault flag.
  uint32_t* fault_flag = nullptr;

  std::chrono::steady_clock::time_point started;
  DecodeResult result;
  DecodeStatistics statistics;
  std::atomic<bool> cancelled = false;
  bool done = false;
};

}  // namespace j2kcuda
