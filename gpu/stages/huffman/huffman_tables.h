// What the host tells the Huffman kernels about a scan. In a workspace it follows the DctTables.
#pragma once

#include "stages/huffman/code_table.h"

namespace j2kcuda {

// The part of a restart interval that one lane decodes. It ends where the next starts. A warp takes a group
// of 32, and the last group is filled with empty ones.
struct Subsequence {
  uint32_t start;     // In bits of the unstuffed data.
  uint32_t interval;  // Its restart interval,
  uint32_t first;     // and that interval's first subsequence.
};

// What came of decoding a subsequence. Both states are packed DecoderStates.
struct alignas(16) Crossing {
  uint32_t entry;
  uint32_t exit;
  uint32_t blocks;          // That ended in it.
  uint32_t earlier_blocks;  // That ended before it in its group.
};

// Each block has a slot. The slots run through one component after another, in the order of coding.
struct ScanComponent {
  uint32_t first_slot;
  uint32_t across;  // Blocks in a unit.
  uint32_t down;
};

// A block's place in its minimum coded unit is its phase.
struct UnitPhase {
  uint32_t first_slot;  // In the first unit.
  uint32_t stride;      // To the slot in the next unit.
};

struct ScanCodes {
  CodeTable dc[kMaxJpegComponents];
  CodeTable ac[kMaxJpegComponents];
};

struct HuffmanTables {
  // The DC values are summed so many at a time.
  static constexpr uint32_t kSlotsInRun = 8;

  ScanComponent components[kMaxJpegComponents];
  UnitPhase phases[kMostBlocksInUnit];
  uint32_t phase_components;  // Two bits for each phase.
  uint32_t unit_blocks;
  uint32_t
      code_period;  // After how many blocks the codes repeat: a unit's, or 1 if all components share them.
  uint32_t unit_columns;
  uint32_t unit_rows;
  uint32_t interval_units;
  uint32_t groups;
  uint32_t most_serial_rounds;

  // The upload.
  Table<ScanCodes> codes;
  Table<Subsequence> subsequences;  // With one more, where the last ends.
  Table<uint32_t> words;            // The unstuffed data, and zeros for a reader to look ahead into.

  // Scratch memory.
  Table<Crossing> crossings;
  Table<uint32_t> first_exits;   // The state in which each group ended when it started from a guess.
  Table<uint32_t> group_blocks;  // How many blocks ended before each group.
  Table<uint32_t> ac_starts;     // For each slot, the bit where its AC coefficients start.
  Table<uint16_t> dc_values;     // For each slot, its DC difference, and later the sum of all up to it.

  uint32_t is_refused;
  uint32_t* host_is_refused;  // The same field, where it was uploaded from.

  [[nodiscard]] J2K_PORTABLE uint32_t blocks() const { return unit_columns * unit_rows * unit_blocks; }
};

J2K_PORTABLE HuffmanTables& huffman_tables(Workspace frame) {
  return *frame.at<HuffmanTables>(sizeof(DctTables));
}

}  // namespace j2kcuda
