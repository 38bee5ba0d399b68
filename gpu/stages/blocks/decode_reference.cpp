#include "stages/blocks/decode_reference.h"

#include <cstring>

#include "stages/blocks/decoding.h"

namespace j2kcuda {

const char* describe_fault(BlockFault fault) {
  switch (fault) {
    case BlockFault::kNone: break;
    case BlockFault::kWrongSymbol: return "a segmentation symbol is wrong";
    case BlockFault::kSuffixLength: return "its HT cleanup segment has an impossible suffix length";
    case BlockFault::kExponentBound: return "its HT cleanup pass gives a magnitude too large for the subband";
    case BlockFault::kMagnitudesExhausted: return "its HT cleanup pass runs out of magnitude bits";
  }
  return "no fault";
}

void decode_blocks_on_host(Workspace frame) {
  const DecodeTables& tables = decode_tables(frame);
  for (const ZeroFill& fill : std::span(frame[tables.fills], tables.fills.count)) {
    for (uint64_t row = 0; row < fill.rows; ++row) {
      std::memset(frame.at<uint8_t>(fill.offset + row * fill.pitch), 0, fill.row_bytes);
    }
  }
  for (uint32_t index = 0; index < tables.blocks.count; ++index) {
    const BlockView block(frame, index);
    const BlockStatus status =
        (block.task.style & kHighThroughput) != 0 ? decode_ht_block(block) : decode_classic_block(block);
    frame[tables.statuses][index] = status;
    if (status.fault != BlockFault::kNone) *tables.fault_flag = 1;
  }
}

}  // namespace j2kcuda
