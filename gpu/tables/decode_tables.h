// The plain structs in which the decoder's stages meet. A workspace starts with DecodeTables, then holds the
// other tables and the coded bytes (all that is uploaded), then the planes and scratch memory.
#pragma once

#include "runtime/workspace.h"

namespace j2kcuda {

// The code-block style bits of COD and COC (T.800 table A.19, T.814 table A.3).
enum BlockStyle : uint8_t {
  kBypass = 0x01,
  kResetContexts = 0x02,
  kTerminateAll = 0x04,
  kVerticallyCausal = 0x08,
  kPredictableTermination = 0x10,
  kSegmentationSymbols = 0x20,
  kHighThroughput = 0x40,
  kMixed = 0x80,
};

// The passes of a classic block, counted from its first cleanup pass.
enum PassKind { kSignificancePass, kRefinementPass, kCleanupPass };
constexpr int kFirstBypassPass = 10;

J2K_PORTABLE PassKind pass_kind(int pass) { return static_cast<PassKind>((pass + 2) % 3); }

J2K_PORTABLE bool pass_is_raw(int style, int pass) {
  return (style & kBypass) != 0 && pass >= kFirstBypassPass && pass_kind(pass) != kCleanupPass;
}

// Whether a classic block's pass opens a codeword segment (T.800 table D.9).
J2K_PORTABLE bool pass_starts_segment(int style, int pass) {
  if (pass == 0 || (style & kTerminateAll) != 0) return true;
  return (style & kBypass) != 0 && pass >= kFirstBypassPass && pass_kind(pass) != kRefinementPass;
}

// The plane that receives a subband's coefficients. A narrow plane holds 16-bit integers: the
// coefficients if reversible, else multiples of half a quantisation step. A wide plane holds
// 32-bit integers if reversible, else dequantised floats.
struct BandTarget {
  uint64_t offset;
  uint32_t pitch;  // In samples; a multiple of 16.
  float half_step;
  uint8_t narrow;
  uint8_t reversible;
  uint8_t roi_shift;
  uint8_t orientation;
};

struct BlockTask {
  uint32_t data;      // Where its codeword segments, joined, start in the frame's coded bytes.
  uint32_t segments;  // Its first entry in the table of segment lengths.
  uint32_t band;
  uint32_t position;  // The index of its top left sample in the band's plane.
  uint16_t width;
  uint16_t height;
  uint8_t passes;          // For HT: 1 to 3, those of the one HT set that is decoded.
  uint8_t first_plane;     // The bit-plane of its first (for HT, its only) cleanup pass.
  uint8_t exponent_limit;  // HT only: the largest valid exponent bound of a quad.
  uint8_t style;
};

enum class BlockFault : uint8_t {
  kNone,
  kWrongSymbol,
  kSuffixLength,
  kExponentBound,
  kMagnitudesExhausted,
};

struct BlockStatus {
  BlockFault fault;
  uint8_t passes;  // Those whose result is kept.
};

// The kernels that a block goes through.
enum BlockPath { kClassicPath, kGeneralHtPath, kPlainHtPath, kBlockPaths };

// Up to 32 consecutive blocks that one warp decodes, a block to a lane.
struct BlockGroup {
  uint64_t scratch;
  uint32_t first_block;
  uint8_t blocks;
  uint8_t row_lanes;  // HT only: how many lanes read a block's samples together.
  uint16_t units;     // The most scratch units that any of its blocks needs.
};

// Says which blocks of a level's HL, LH and HH subbands are decoded. The others count as zero, though their
// part of the plane holds anything. It has a byte for each place in the grid of blocks, whose bit
// `orientation` is set if that subband's block is decoded.
struct BlockMap {
  uint32_t first;    // In the frame's table of all maps.
  uint32_t columns;  // 0 if there is no map, and zero fills cover what is not decoded.
  uint16_t x;        // Where the planes' first sample lies within its block.
  uint16_t y;
  uint8_t block_width_log2;
  uint8_t block_height_log2;

  // For a sample of the planes.
  [[nodiscard]] J2K_PORTABLE uint32_t place(uint32_t column, uint32_t row) const {
    return first + ((row + y) >> block_height_log2) * columns + ((column + x) >> block_width_log2);
  }
};

// A rectangle of a plane with no BlockMap for which nothing was coded.
struct ZeroFill {
  uint64_t offset;
  uint32_t pitch;
  uint32_t row_bytes;
  uint32_t rows;
};

// Where finished samples of one component go, and in what form.
struct Sink {
  uint8_t* data;  // Null where the component is decoded only for the component transform.
  int64_t pitch;
  int32_t step;   // Bytes from one sample to the next.
  int32_t bytes;  // 1, 2 or 4.
  int32_t minimum;
  int32_t maximum;
  int32_t level_shift;  // Added after clamping.
  int32_t shift_left;
  int32_t shift_right;
};

struct Box {
  int32_t x0;
  int32_t y0;
  int32_t x1;
  int32_t y1;
};

// One wavelet level of one tile-component. Its coordinates are the standard's less a multiple of
// 32, so they fit 32 bits and keep their alignment.
struct LevelTask {
  uint64_t planes[4];  // LL (always wide), HL, LH, HH.
  float scales[4];     // Irreversible only: what turns a stored value into a coefficient.
  Box stored;          // The subband coordinates that each plane holds; its width is their pitch.
  Box bounds;          // The tile-component at this resolution, at whose edges the signal mirrors.
  Box region;          // The samples to produce.
  uint64_t output;     // The next level's LL plane, or the index of a sink.
  int32_t output_x;    // The coordinates of the output's first sample.
  int32_t output_y;
  uint32_t output_pitch;
  uint32_t first_strip;  // Strips, one to a warp, are numbered through each launch.
  BlockMap map;
  uint16_t strip_height;
  uint8_t narrow;
};

// Stores tile-components that have no wavelet level left to fuse the store with.
struct StoreTask {
  uint64_t planes[3];  // Wide; each offset is that of the first sample to store.
  uint32_t pitches[3];
  uint32_t sink;
  int32_t x;  // The place in the sink.
  int32_t y;
  int32_t width;
  int32_t height;
  uint32_t first_row;  // Rows, one to a warp, are numbered through the frame's tasks.
  uint8_t components;  // 3 with the component transform, else 1.
  uint8_t reversible;
};

// The wavelet kernels of a batch run in the order of these launch numbers: the levels that write a
// plane, deepest first, then the last levels of single components, then those of three components
// with their transform. Even launches are 9/7 and odd ones 5/3.
constexpr int kMaxLevels = 32;
constexpr int kFirstStoreLaunch = 2 * kMaxLevels;
constexpr int kFirstTransformLaunch = kFirstStoreLaunch + 2;
constexpr int kLevelLaunches = kFirstTransformLaunch + 2;

struct DecodeTables {
  uint64_t coded_bytes;  // Readable for 16 bytes beyond either end.
  Table<uint32_t> segment_lengths;
  Table<BandTarget> bands;
  Table<BlockTask> blocks;  // Sorted by path.
  Table<BlockStatus> statuses;
  Table<BlockGroup> groups[kBlockPaths];
  uint64_t unstuffed;  // Room for classic codewords and MagSgn streams without their stuffing.
  Table<ZeroFill> fills;
  Table<uint8_t> block_maps;  // Empty if they would have no gap.
  Table<Sink> sinks;
  Table<LevelTask> levels;  // Sorted by launch.
  Table<StoreTask> stores;
  uint32_t launch_begin[kLevelLaunches + 1];
  uint32_t launch_strips[kLevelLaunches];
  uint32_t store_rows;
  uint32_t widest_ht_block;
  uint32_t* fault_flag;  // In host memory; set when any block's status has a fault.
};

J2K_PORTABLE const DecodeTables& decode_tables(Workspace frame) { return *frame.at<DecodeTables>(0); }

// Null if all of the level's planes can be read as they are.
J2K_PORTABLE const uint8_t* block_maps_for(Workspace frame, const LevelTask& task) {
  const Table<uint8_t>& maps = decode_tables(frame).block_maps;
  return maps.count > 0 && task.map.columns > 0 ? frame[maps] : nullptr;
}

}  // namespace j2kcuda
