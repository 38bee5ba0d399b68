// The encoder's block stage (EBCOT tier 1 or HT, then rate control): quantised coefficients in; the chosen
// bytes, and a record of them, out.
#pragma once

#include <span>

#include "runtime/device.h"
#include "tables/encode_tables.h"

namespace j2kcuda {

// A block's input, and its places in the workspace.
struct EncodeView {
  J2K_PORTABLE EncodeView(Workspace frame, uint32_t index)
      : tables(encode_tables(frame)),
        block(frame[tables.blocks][index]),
        samples(frame.at<int32_t>(block.samples)),
        slot(frame.at<uint8_t>(tables.slots + block.slot)),
        records(frame.at<BlockRecord>(tables.records) + size_t{index} * tables.layers),
        points(frame.at<RatePoint>(tables.points) + size_t{index} * tables.points_per_block),
        marks(frame.at<MqMark>(tables.marks) + size_t{index} * tables.points_per_block),
        point_count(frame.at<uint8_t>(tables.point_counts) + index),
        ending(frame.at<BlockEnding>(tables.endings) + index),
        cleanup_bytes(frame.at<uint16_t>(tables.cleanup_bytes) + index) {}

  // 0 outside the block.
  [[nodiscard]] J2K_PORTABLE int32_t at(int x, int y) const {
    return x >= 0 && x < block.width && y >= 0 && y < block.height ? samples[size_t{block.pitch} * y + x] : 0;
  }
  [[nodiscard]] J2K_PORTABLE BlockRecord& whole() const { return records[tables.layers - 1]; }

  // The given one, or else the whole of `lowest_plane`.
  [[nodiscard]] J2K_PORTABLE BlockEnding ending_or(int lowest_plane) const {
    return tables.endings != 0 ? *ending : BlockEnding{static_cast<uint8_t>(lowest_plane), 0, false};
  }

  // Records the HT refinement segment that follows the cleanup pass. One with no bytes has nothing to say,
  // and would be read as placeholder passes.
  J2K_PORTABLE void add_refinement(int bytes) const {
    *cleanup_bytes = whole().bytes;
    if (bytes == 0) return;
    whole().bytes = static_cast<uint16_t>(whole().bytes + bytes);
    whole().passes = static_cast<uint8_t>(1 + ending->refinement_passes);
  }

  EncodeTables& tables;
  EncodeBlock block;
  const int32_t* samples;
  uint8_t* slot;
  BlockRecord* records;
  RatePoint* points;
  MqMark* marks;
  uint8_t* point_count;
  const BlockEnding* ending;  // Only if the tables have endings.
  uint16_t* cleanup_bytes;
};

// The squared error, in steps, that a sample loses when its bit in `plane` becomes known.
J2K_PORTABLE float plane_gain(uint32_t magnitude, int plane) {
  if (magnitude >> plane == 0) return 0;
  const auto unit = static_cast<float>(1U << plane);
  const float rest = static_cast<float>(magnitude & ((2U << plane) - 1)) + 0.5F;
  const float before = magnitude >> plane == 1 ? rest : rest - unit;
  const float after = rest - ((magnitude >> plane & 1) != 0 ? 1.5F : 0.5F) * unit;
  return (before - after) * (before + after);
}

// An HT slot has its MagSgn bytes first, then room for MEL, then room for VLC, which grows backwards.
J2K_PORTABLE int quad_pairs(const EncodeBlock& block) {
  return (block.width + 3) / 4 * ((block.height + 1) / 2);
}
J2K_PORTABLE int ht_mel_start(const EncodeBlock& block) {
  return block.capacity - 8 * quad_pairs(block) - 16;
}

// HT blocks whose sizes are only estimated are coded first, in two rounds. Each round shares out what the one
// before has left of the budget, so the few blocks of the last, whose sizes are known, meet it exactly.
constexpr int kLastHtRound = 2;

J2K_PORTABLE int round_of_block(const EncodeTables& tables, uint32_t index) {
  const uint32_t draw = index * 0x9E3779B1U >> 27;
  return !tables.budgets.may_estimate || draw == 0 ? kLastHtRound : draw < 8 ? 1 : 0;
}

// At least one for each lane, and otherwise at most half of the block's.
J2K_PORTABLE int sampled_pairs(const EncodeView& view) {
  return clamp_to(quad_pairs(view.block) / (2 * kWarpSize) * kWarpSize, kWarpSize,
                  int{view.tables.budgets.sampled_pairs});
}

J2K_PORTABLE bool is_estimated(const EncodeView& view, uint32_t index) {
  return round_of_block(view.tables, index) < kLastHtRound && quad_pairs(view.block) > kWarpSize;
}

// An estimated block's steps from one truncation point to the next count as so many bytes more, in finding
// their slopes. That gives a slope also to a step of which its sample shows nothing.
J2K_PORTABLE uint32_t assumed_step_bytes(const EncodeView& view) {
  return 4 * quad_pairs(view.block) / sampled_pairs(view);
}

// Enough for any HT block. A classic block of noise needs 1.1 bits for each decision and gets 1.33.
inline uint16_t slot_capacity(const EncodeBlock& block, int planes, bool high_throughput) {
  const int bytes =
      block.width * block.height * (planes + 2) / 6 + 32 + (high_throughput ? 8 * quad_pairs(block) + 16 : 0);
  return static_cast<uint16_t>((bytes + 3) & ~3);
}

// Groups classic blocks as they come, lays their scratch memory out from offset 0, and returns its size.
// `planes` has the most bit-planes that each can have.
uint64_t group_for_encoding(std::span<const EncodeBlock> blocks, std::span<const uint8_t> planes,
                            std::span<BlockGroup> groups);

// Throws if a block did not fit its slot.
void check_no_overflow(const EncodeReport& report);

void encode_classic_block(const EncodeView& view, int lowest_plane);
void measure_ht_block(const EncodeView& view, uint32_t index);
void encode_ht_block(const EncodeView& view);
void refine_ht_block(const EncodeView& view);
void encode_blocks_on_host(Workspace frame);

// `split` is as for launch_block_decoders. Either all frames have endings or none has.
void launch_block_encoders(const Batch& batch, std::span<const EncodeTables* const> tables, uint32_t split,
                           CudaStream stream);

}  // namespace j2kcuda
