// Turns a frame's parsed packets into block tasks, and lists the coded bytes that they need.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/j2k/packets/packets.h"
#include "jobs/decode/plane_plan.h"

namespace j2kcuda {

// Needed only until the tasks are sorted.
struct BlockList {
  std::vector<BlockTask> tasks;  // In codestream order.
  std::vector<uint32_t> coded_lengths;

  std::vector<uint8_t> has_task;  // Parallel to FramePackets::blocks.
  std::vector<uint32_t> tasks_of_target;
};

// Reused from frame to frame.
struct BlockPlan {
  // Takes only the blocks that `planes` needs, and notes those with no data in its maps and zero fills.
  void build(const Layout& layout, const FramePackets& packets, PlanePlan& planes, BlockList& list);

  bool wants_one_run = false;  // Then the packet headers between the blocks are taken along.

  std::vector<uint32_t> segment_lengths;
  std::vector<Bytes> runs;  // Joined, they are the frame's coded bytes.
  uint32_t coded_bytes = 0;
  uint32_t widest_ht_block = 0;
  std::string damage;
};

// Names a block for a user, from the subband coordinates of any of its samples.
std::string block_place(const Layout& layout, uint32_t band, int64_t x, int64_t y);

}  // namespace j2kcuda
