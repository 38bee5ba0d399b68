// The decoder's block stage (EBCOT tier 1, and its HT counterpart): coded bytes in, subband coefficients out.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/device.h"
#include "tables/decode_tables.h"

namespace j2kcuda {

// What to tell a user about a block's fault.
const char* describe_fault(BlockFault fault);

using BlockGroups = std::array<std::vector<BlockGroup>, kBlockPaths>;

// Orders a frame's blocks so that the lanes of a warp have like work, and cuts them into groups.
class BlockSorter {
 public:
  // `coded_lengths` runs parallel to `blocks`.
  void sort(std::span<const BlockTask> blocks, std::span<const uint32_t> coded_lengths,
            std::span<const BandTarget> bands, std::vector<BlockTask>& sorted);

  // Lays the groups' scratch memory out from offset 0, and returns its size.
  static uint64_t group(std::span<const BlockTask> sorted, std::span<const BandTarget> bands,
                        BlockGroups& groups);

 private:
  std::vector<uint16_t> orders_;
  std::vector<uint32_t> indices_;
};

// How many warps each group of classic blocks is to be spread over: more while the device has room.
inline uint32_t classic_split(DeviceLoad load) {
  constexpr uint64_t kWarpsPerMultiprocessor = 12;
  constexpr uint32_t kMaxSplit = 16;
  uint32_t split = 1;
  while (split < kMaxSplit &&
         2 * split * load.spreadable_warps <= kWarpsPerMultiprocessor * load.multiprocessors)
    split *= 2;
  return split;
}

// Fills a frame's coefficient planes in host memory, except for the gaps in its maps, and its blocks'
// statuses.
void decode_blocks_on_host(Workspace frame);

// The same for a batch on the device. `tables` are host copies of the frames' tables. Each classic
// group is spread over `split` warps (a power of two up to 32): emptier warps finish sooner.
void launch_block_decoders(const Batch& batch, std::span<const DecodeTables* const> tables, uint32_t split,
                           CudaStream stream);

}  // namespace j2kcuda
