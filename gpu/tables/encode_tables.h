// The plain structs in which the encoder's stages meet. A workspace starts with EncodeTables.
#pragma once

#include "tables/decode_tables.h"

namespace j2kcuda {

// So many components can have a byte cap of their own. Any others share the last.
constexpr int kCappedComponents = 4;
constexpr int kMaxEncodedLevels = 10;
constexpr int kMaxEncodedLayers = 16;
constexpr int kMaxEncodedPlanes = 26;
// What the block coders can take of one block. Only transcoding comes near it.
constexpr int kMaxBlockPlanes = 30;

// Where the unsigned samples of one component lie.
struct Source {
  const uint8_t* data;
  int64_t pitch;
  int32_t step;   // Bytes from one sample to the next.
  int32_t bytes;  // Of the word that holds it: 1, 2 or 4.
  int32_t shift;
  int32_t depth;

  template <class Word>
  [[nodiscard]] J2K_PORTABLE int32_t read(const uint8_t* at) const {
    return static_cast<int32_t>(*reinterpret_cast<const Word*>(at) >> shift & ((1U << depth) - 1));
  }
  [[nodiscard]] J2K_PORTABLE int32_t at(int x, int y) const {
    const uint8_t* place = data + y * pitch + int64_t{x} * step;
    return bytes == 1 ? read<uint8_t>(place) : bytes == 2 ? read<uint16_t>(place) : read<uint32_t>(place);
  }
};

// Makes three planes of 16-bit words of v210.
struct Unpacking {
  int32_t width;  // 0 if there is nothing to do.
  int32_t height;
  const uint8_t* data;
  int64_t data_pitch;
  uint64_t planes[3];
  uint32_t pitch;  // In samples.
};

// One wavelet level of one tile-component or, if there are no levels, its copy into one plane.
struct AnalysisTask {
  Box area;
  int32_t component;  // Of the source that it reads; -1 for the level above's LL plane.
  uint64_t input;     // That plane, its pitch, and the coordinates of its first sample.
  uint32_t input_pitch;
  int32_t input_x;
  int32_t input_y;
  uint64_t planes[4];  // LL, HL, LH and HH, of 32-bit values.
  uint32_t pitch;
  int32_t x;  // The subband coordinates of their first samples; x is a multiple of 4.
  int32_t y;
  float scales[4];    // Irreversible only: what turns a coefficient into quantisation steps.
  int32_t limits[4];  // The largest magnitudes. 0 for an LL band that is not quantised, being no subband.
  uint32_t first_strip;
  int32_t strip_height;
};

struct EncodeBlock {
  uint64_t samples;  // Its first quantised coefficient.
  uint64_t slot;     // Where it is coded to.
  uint32_t pitch;
  float weight;  // What an error of one step in one sample adds to the picture's squared error.
  uint16_t width;
  uint16_t height;
  uint16_t capacity;  // Of the slot.
  uint8_t orientation;
  uint8_t component;
};

// Where a block's passes end: a cleanup pass, then up to two passes of the bit-plane below it.
struct BlockEnding {
  uint8_t cleanup_plane;
  uint8_t refinement_passes;
  bool causal;

  [[nodiscard]] J2K_PORTABLE int lowest_plane() const {
    return cleanup_plane - (refinement_passes > 0 ? 1 : 0);
  }
  // Of a classic block whose magnitudes have that many bits.
  [[nodiscard]] J2K_PORTABLE int classic_passes(int planes) const {
    return planes > cleanup_plane ? 3 * (planes - cleanup_plane) - 2 + refinement_passes : 0;
  }
};

// How much of a block the layers up to one hold.
struct BlockRecord {
  uint16_t bytes;
  uint8_t passes;
  uint8_t planes;  // One more than the bit-plane of its first pass.
};

// The state of an MQ encoder, from which follows where its bytes can be cut.
struct MqMark {
  uint32_t code;
  uint16_t interval;
  uint16_t position;  // Of the byte that a carry can still change, plus 1.
  uint8_t byte;
  uint8_t free_bits;
};

// A truncation point with its worth: the end of a classic pass, or an HT cleanup pass at some bit-plane.
struct RatePoint {
  float gain;    // The squared error that it removes beyond the point before it.
  uint32_t key;  // Rises with its gain for each byte.
  BlockRecord record;
  uint32_t cost;  // Its bytes, with an estimate of its share of the packet headers.
};

constexpr uint32_t kNoBudget = 0x7FFFFFFF;

// The bytes that the blocks and their share of the packet headers may take.
struct Budgets {
  uint32_t frame = kNoBudget;
  uint32_t components[kCappedComponents] = {kNoBudget, kNoBudget, kNoBudget, kNoBudget};
  bool may_skip_planes = false;  // Those that a survey says are far beyond the budget.
  bool may_estimate = false;     // The sizes of most HT blocks, from samples of them.
  uint16_t sampled_pairs = 0;    // How many pairs of quads such a sample has: 32 or 64.
};

struct EncodeReport {
  uint32_t bytes;         // Of all blocks.
  uint32_t lowest_plane;  // That is coded.
  uint32_t budget_binds;
  uint32_t overflowed;  // Some block did not fit its slot.
  uint32_t misfit;      // Some sample did not fit the depth.
  // As keys of rate points: that of the first round of estimated HT blocks, and the highest of all rounds.
  uint32_t first_threshold;
  uint32_t highest_threshold;
};

struct EncodeTables {
  Unpacking unpacking;
  Table<Source> sources;
  bool reversible;
  bool component_transform;
  bool high_throughput;
  bool weighs_rates;  // Otherwise every block is coded whole.
  int32_t levels;
  int32_t layers;
  Table<AnalysisTask> analyses[kMaxEncodedLevels];
  uint32_t strips[kMaxEncodedLevels];
  Table<EncodeBlock> blocks;
  Table<BlockGroup> groups;  // Classic only.

  // In transcoding each block ends where its source did. Otherwise these are 0.
  uint64_t endings;
  uint64_t
      cleanup_bytes;  // HT only: 16 bits for each block with refinement passes. Downloaded with the records.
  bool has_refinement;

  Budgets budgets;
  float allowed_error;  // The gains that may be left out; 0 to keep all that the budgets allow.
  uint32_t points_per_block;
  uint64_t slots;  // Where the blocks' own offsets of their slots count from.
  uint64_t points;
  uint64_t marks;         // An MqMark for each point.
  uint64_t contexts;      // The MQ contexts of each classic block, from which its coding can go on.
  uint64_t point_counts;  // A byte for each block.
  uint64_t offsets;       // A word for each block: where its bytes go among the bodies.
  uint64_t records;       // One for each block and layer. The bodies follow, and both are downloaded.
  uint64_t bodies;

  // The stages write these.
  uint32_t surveyed_sizes[kCappedComponents][32];  // Down to each bit-plane.
  uint32_t coded_plane;  // Down to which earlier rounds have coded the classic blocks.
  EncodeReport report;
  EncodeReport* host_report;
};

J2K_PORTABLE EncodeTables& encode_tables(Workspace frame) { return *frame.at<EncodeTables>(0); }

}  // namespace j2kcuda
