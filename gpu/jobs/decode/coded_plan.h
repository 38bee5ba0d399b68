// The part of a frame's plan that leads from its packets to subband planes, and back to the blocks' faults.
// Decoding and transcoding each add what becomes of the planes.
#pragma once

#include <span>
#include <vector>

#include "engine/job.h"
#include "formats/j2k/header.h"
#include "jobs/decode/block_plan.h"
#include "jobs/decode/plane_plan.h"
#include "stages/blocks/decoding.h"

namespace j2kcuda {

// Whether the plan of such a frame is small enough to keep for the next.
inline bool is_worth_keeping(const Header& header) {
  return header.layout && header.layout->planning_bytes() <= limits::kKeptPlanningBytes;
}

// Reused from frame to frame, to keep its memory.
class CodedPlan {
 public:
  // Queues the upload of the coded bytes, if they were not staged.
  void fetch(DeviceQueue& queue, uint8_t* workspace) const;

  // The blocks' statuses cross the bus only when one of them has something to say. Returns their bytes.
  size_t download_faults(DeviceQueue& queue, const uint8_t* workspace);
  void read_faults(Workspace frame);

  // Names the frame's damage, from the parser and from the blocks' statuses.
  [[nodiscard]] Status verdict(const Layout& layout) const;

  [[nodiscard]] const DecodeTables& tables() const { return tables_; }
  [[nodiscard]] Job::Needs needs() const;

 protected:
  static constexpr uint64_t kPlaneAlignment = 256;

  // Needed only until the plan is made, so each worker keeps one, in its own cache.
  struct Parsed {
    FramePackets packets;
    BlockList list;
  };

  // These are called in order. The arguments are as for read_packets.
  static Parsed& parse(const Header& header, uint32_t max_layers, const Rect& wanted);
  // `planes_` and then `blocks_` must have been built. Resets the tables, and places those of the block stage
  // and the coded bytes.
  Arena place_upload(const BlockList& list);
  // What only the block decoders use.
  void place_scratch(Arena& arena);
  void write_blocks(uint8_t* to, uint8_t* base, uint32_t* fault_flag, WorkerPool* helpers = nullptr);

  PlanePlan planes_;
  BlockPlan blocks_;
  DecodeTables tables_{};
  size_t upload_bytes_ = 0;
  size_t workspace_bytes_ = 0;

 private:
  [[nodiscard]] bool is_fetched() const { return blocks_.wants_one_run && blocks_.runs.size() == 1; }
  void place_coded_bytes(Arena& arena);

  std::vector<BlockTask> sorted_blocks_;
  BlockGroups groups_;
  uint64_t scratch_bytes_ = 0;
  uint32_t* fault_flag_ = nullptr;
  std::vector<BlockStatus> statuses_;
};

}  // namespace j2kcuda
