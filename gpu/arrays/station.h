// What the calls for arrays keep between them, for one GPU or for the CPU backend.
#pragma once

#include <j2kcuda/decoder.h>
#include <j2kcuda/encoder.h>

#include <condition_variable>
#include <thread>

#include "api/picture_planner.h"
#include "arrays/spares.h"
#include "engine/job_queue.h"

namespace j2kcuda::arrays {

// The number of a GPU, or this for host memory.
constexpr int kHost = -1;

using Memory = std::shared_ptr<uint8_t>;

// Any thread may use it. It lasts as long as the process, and lets go of its memory when it has been idle for
// a few seconds, since a model may need that.
class Station {
 public:
  // Arrays on the host are worked on by `helper` if that GPU is usable, and otherwise by the CPU. Throws.
  static Station& for_arrays_on(int device, int helper = current_gpu());
  // Returns when all have freed the memory that no array or call is using.
  static void free_unused_memory();
  // Ends the threads that free memory. They must not outlive the CUDA runtime.
  static void stop_all();

  [[nodiscard]] bool has_gpu() const { return engine_->device() != nullptr; }
  // Returns when others' work on the GPU has run, on whichever streams it is.
  void wait_for_others() const;

  // Keeps it from counting as idle.
  void note_use() { was_used_ = true; }

  // These throw kOutOfMemory.
  // For a caller's array. It is used again only when all work has run that was queued while the caller had
  // it.
  Memory array_memory(size_t bytes, int device);
  // For what only our own jobs use: on the GPU if there is one.
  Memory scratch_memory(size_t bytes);
  Memory file_memory(size_t bytes, bool is_pinned);

  Spares<PicturePlanner>::Lease planner() { return planners_.take(); }
  Spares<Decoder>::Lease decoder() { return decoders_.take(options_); }
  Spares<Encoder>::Lease encoder() { return encoders_.take(options_); }
  Spares<JobQueue>::Lease job_queue() { return job_queues_.take(engine_); }
  WorkerPool& readers() { return readers_; }

 private:
  explicit Station(int gpu);
  MemoryPool::Block take_device_block(size_t bytes);
  void drop(MemoryPool::Block block);
  void reclaim_dropped();
  void let_go();
  void keep_house(const std::stop_token& stop);

  const Options options_;
  const std::shared_ptr<Engine> engine_;
  MemoryPool device_memory_;
  MemoryPool pinned_memory_;
  MemoryPool ordinary_memory_;
  Spares<PicturePlanner> planners_;
  Spares<Decoder> decoders_;
  Spares<Encoder> encoders_;
  Spares<JobQueue> job_queues_;
  WorkerPool readers_;

  std::mutex reclaiming_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::vector<MemoryPool::Block> dropped_;
  std::atomic<bool> was_used_ = false;
  std::jthread housekeeper_;
};

}  // namespace j2kcuda::arrays
