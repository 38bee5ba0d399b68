// Both block decoders: the emulated kernels must give what the references give. The blocks go through the
// real planner, so they are only such as a codestream can hold.
#pragma once

#include <sanitizer/asan_interface.h>

#include "formats/j2k/markers.h"
#include "fuzz/checks.h"
#include "io/byte_writer.h"
#include "jobs/decode/coded_plan.h"

namespace j2kcuda::fuzz::blocks_target {

constexpr uint64_t kMostPixels = 1 << 13;
constexpr uint32_t kMostBlocks = 80;

inline Layout make_layout(const BlockChoices& choices) {
  const uint32_t width = big_endian_16(choices.width);
  const uint32_t height = big_endian_16(choices.height);
  const int guard_bits = choices.planes < 31 ? 1 : 7;
  std::vector<uint8_t> siz;
  ByteWriter(siz).u16(0).u32(width).u32(height).u32(0).u32(0).u32(width).u32(height).u32(0).u32(0);
  ByteWriter(siz).u16(1).u8(7).u8(1).u8(1);
  std::vector<uint8_t> cod;
  ByteWriter(cod).u16(0).u16(1).u8(0).u8(choices.levels % 2);
  ByteWriter(cod).u8(choices.block_width_log2).u8(choices.block_height_log2).u8(choices.style);
  ByteWriter(cod).u8(choices.reversible % 2);
  std::vector<uint8_t> qcd(5, static_cast<uint8_t>((choices.planes + 1 - guard_bits) << 3));
  qcd[0] = static_cast<uint8_t>(guard_bits << 5);
  const uint8_t rgn[] = {0, 0, choices.roi_shift};
  constexpr int kMain = MarkerSegment::kMainHeader;
  const MarkerSegment segments[] = {
      {kMain, kSiz, siz}, {kMain, kCod, cod}, {kMain, kQcd, qcd}, {kMain, kRgn, rgn}};
  return build_layout(segments, kMostPixels);
}

inline void read_pieces(ByteReader& in, uint8_t style, CodedBlock& block, std::vector<Piece>& pieces) {
  block.first_piece = static_cast<uint32_t>(pieces.size());
  for (int pass = 0; pass < block.passes; ++pass) {
    if (block.coder == BlockCoder::kHt ? pass < 2 : pass_starts_segment(style, pass)) {
      const size_t length = in.remaining() >= 2 ? in.u16() : 0;
      const Bytes bytes = in.take(std::min(length, in.remaining()));
      block.last_piece = static_cast<uint32_t>(pieces.size());
      pieces.push_back({bytes.data(), static_cast<uint32_t>(bytes.size()), block.last_piece + 1,
                        static_cast<uint8_t>(pass)});
    }
    ++pieces.back().passes;
  }
  pieces.back().next = Piece::kNone;
}

inline FramePackets read_blocks(const Layout& layout, Bytes data) {
  FramePackets packets;
  packets.block_slots.resize(layout.blocks);
  ByteReader in(data, "input");
  for (uint32_t index = 0; index < layout.bands.size(); ++index) {
    const Band& band = layout.bands[index];
    const auto columns = static_cast<uint32_t>(band.grid.width());
    for (uint32_t i = 0; i < band.grid.area() && in.remaining() >= 2; ++i) {
      const int planes = in.u8();
      const int passes = in.u8();
      if (passes == 0) continue;
      const bool is_ht = (band.block_style & kMixed) != 0 ? planes >= BlockChoices::kMixedBlockIsHt
                                                          : (band.block_style & kHighThroughput) != 0;
      CodedBlock& block = packets.blocks.emplace_back(CodedBlock{index, i % columns, i / columns});
      block.missing_planes = std::max(band.planes - planes % BlockChoices::kMixedBlockIsHt, 0);
      block.passes = is_ht ? std::min(passes, 3) : passes;
      block.coder = is_ht ? BlockCoder::kHt : BlockCoder::kClassic;
      read_pieces(in, band.block_style, block, packets.pieces);
      packets.block_slots[band.first_block + i] = static_cast<uint32_t>(packets.blocks.size());
    }
  }
  return packets;
}

// A workspace that ends with the subband planes, and has poisoned gaps between its parts.
class BlockStagePlan : public CodedPlan {
 public:
  BlockStagePlan(const Layout& layout, const FramePackets& packets) {
    planes_.build(layout, render_components(layout.size.canvas, {}, 4, false), packets);
    BlockList list;
    blocks_.build(layout, packets, planes_, list);
    Arena arena = place_upload(list);
    gaps_[0] = arena.take(kGapBytes, 8);
    arena.place(tables_.statuses, tables_.blocks.count);
    gaps_[1] = arena.take(kGapBytes, 8);
    place_scratch(arena);
    gaps_[2] = arena.take(kGapBytes, 8);
    planes_start_ = arena.take(planes_.arena.end(), kPlaneAlignment);
    planes_.relocate(planes_start_);
    workspace_bytes_ = arena.end();
  }

  Workspace write(const ExactMemory& memory, uint32_t& fault_flag) {
    write_blocks(memory.data(), memory.data(), &fault_flag);
    for (const uint64_t gap : gaps_) __asan_poison_memory_region(memory.data() + gap, kGapBytes);
    return Workspace(memory.data());
  }

  [[nodiscard]] bool have_same_planes(const ExactMemory& a, const ExactMemory& b) const {
    return std::equal(a.data() + planes_start_, a.data() + workspace_bytes_, b.data() + planes_start_);
  }

 private:
  static constexpr uint64_t kGapBytes = 1024;

  std::array<uint64_t, 3> gaps_{};
  uint64_t planes_start_ = 0;
};

// The kernel adds a carry that follows 0xFF before it decodes, and the reference when it gets there. That is
// the same only in codewords that an encoder can write.
inline bool has_mq_carry(const Layout& layout, const FramePackets& packets) {
  const auto is_carry = [](uint8_t before, uint8_t byte) { return before == 0xFF && byte >> 4 == 8; };
  for (const CodedBlock& block : packets.blocks) {
    if (block.coder != BlockCoder::kClassic) continue;
    for (uint32_t i = block.first_piece; i <= block.last_piece; ++i) {
      const Bytes bytes(packets.pieces[i].data, packets.pieces[i].length);
      if (!pass_is_raw(layout.bands[block.band].block_style, packets.pieces[i].first_pass) &&
          std::ranges::adjacent_find(bytes, is_carry) != bytes.end())
        return true;
    }
  }
  return false;
}

inline void compare_decoders(BlockStagePlan& plan, uint32_t split, bool may_differ) {
  const ExactMemory for_reference(plan.needs().workspace_bytes);
  const ExactMemory for_kernels(plan.needs().workspace_bytes);
  std::array<uint32_t, 2> fault_flags{};
  const Workspace expected = plan.write(for_reference, fault_flags[0]);
  const Batch batch{{plan.write(for_kernels, fault_flags[1])}, 1};
  const DecodeTables* tables = &plan.tables();
  decode_blocks_on_host(expected);
  launch_block_decoders(batch, {&tables, 1}, split, nullptr);
  if (may_differ) return;

  for (uint32_t i = 0; i < tables->statuses.count; ++i) {
    const BlockStatus want = expected[tables->statuses][i];
    const BlockStatus got = batch.frames[0][tables->statuses][i];
    require(got.fault == want.fault && got.passes == want.passes, "the kernels find the references' faults");
  }
  require(fault_flags[0] == fault_flags[1], "the kernels flag a frame when the references do");
  require(plan.have_same_planes(for_reference, for_kernels), "the kernels give the references' coefficients");
}

inline bool run(Bytes bytes) {
  const Input<BlockChoices> input(bytes);
  return attempt([&] {
    const Layout layout = make_layout(input.choices);
    if (layout.blocks > kMostBlocks) fail(StatusCode::kTooLarge, "too slow");
    const FramePackets packets = read_blocks(layout, input.data);
    BlockStagePlan plan(layout, packets);
    compare_decoders(plan, 1U << input.choices.split_log2 % 5, has_mq_carry(layout, packets));
  });
}

}  // namespace j2kcuda::fuzz::blocks_target
