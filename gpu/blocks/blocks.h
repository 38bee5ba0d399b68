// The block stage: coded bytes in, subband coefficients out.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/device.h"
#include "runtime/frame_tables.h"

namespace j2kcuda {

// What to tell a user about a block's fault.
const char* describe(BlockFault fault);

using BlockGroups = std::array<std::vector<BlockGroup>, kBlockPaths>;

// Orders a frame's blocks so that the lanes of a warp have like work, and cuts them into groups.
class BlockScheduler {
 public:
  // `coded_lengths` runs parallel to `blocks`.
  void sort(std::span<const BlockTask> blocks, std::span<const uint32_t> coded_lengths,
            std::span<const BandTarget> bands, std::vector<BlockTask>& sorted);

  // Lays the groups' scratch memory out from offset 0, and returns its size.
  static uint64_t group(std::span<const BlockTask> sorted, std::span<const BandTarget> bands,
                        BlockGroups& groups);

 private:
  std::vector<uint64_t> keys_;
  std::vector<uint64_t> spare_keys_;
};

// Fills every coefficient plane of a frame in host memory, and its blocks' statuses.
void decode_blocks_on_host(Workspace frame);

// The same for a batch on the device. `tables` are host copies of the frames' tables. Each classic
// group is spread over `split` warps (a power of two up to 32): emptier warps finish sooner.
void launch_block_decoders(const Batch& batch, std::span<const FrameTables* const> tables, uint32_t split,
                           CudaStream stream);

}  // namespace j2kcuda
