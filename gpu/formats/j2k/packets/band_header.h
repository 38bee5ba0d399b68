// Reads what a packet header says of the code-blocks of one subband (T.800 B.10.4 to B.10.7).
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "formats/j2k/packets/segment_lengths.h"

namespace j2kcuda {

// It adds blocks and pieces to the frame's. Until the packet's body is read, a new piece's `next` holds the
// index of its block. Its methods return what is wrong with the header, or null.
class BandHeader {
 public:
  BandHeader(const Layout& layout, const PrecinctBand& part, FramePackets& out)
      : part_(part),
        band_(layout.bands[part.band]),
        tree_(part.columns, part.rows),
        nodes_(&out.tree_nodes[part.first_node]),
        out_(out) {}

  const char* read(HeaderBits& in, uint32_t layer) {
    static constexpr TagNodes kAboveRoot{{0, true}, {0, true}};
    const int64_t pitch = band_.grid.width();
    for (uint32_t y = 0; y < part_.rows; ++y) {
      uint32_t* slots = &out_.block_slots[band_.first_block + (part_.row + y) * pitch + part_.column];
      TagNodes* leaves = nodes_ + size_t{y} * part_.columns;
      const TagNodes* parents = tree_.levels() > 1 ? nodes_ + tree_.node(1, 0, y) : &kAboveRoot;
      for (uint32_t x = 0; x < part_.columns; ++x) {
        in.top_up();
        if (slots[x] != 0) {
          if (const char* fault = in.bit() != 0 ? read_passes(in, slots[x] - 1) : nullptr) return fault;
          continue;
        }
        const TagNodes& parent = parents[x / 2];
        if (!parent.first_layer.is_known()) {
          // No block under an ancestor that stays unknown is in this layer.
          const int level = read_ancestors<&TagNodes::first_layer>(in, x, y, layer + 1);
          x |= (1U << level) - 1;
          if (level > 0) continue;
        }
        refine<&TagNodes::first_layer>(in, leaves[x], parent.first_layer.least(), layer + 1);
        if (!leaves[x].first_layer.is_known()) continue;
        if (!parent.missing_planes.is_known() &&
            read_ancestors<&TagNodes::missing_planes>(in, x, y, band_.planes + 1U) > 0)
          return kTooFewPlanes;
        CodedBlock& block = out_.blocks.emplace_back();
        block.band = part_.band;
        block.column = part_.column + x;
        block.row = part_.row + y;
        const uint32_t index = blocks_++;
        slots[x] = index + 1;
        if (try_plain_block(in, block, index, parent.missing_planes.least())) [[likely]]
          continue;
        if (const char* fault = read_new_block(in, index, parent.missing_planes.least())) return fault;
      }
    }
    return nullptr;
  }

 private:
  static constexpr int kMaxLengthBits = 40;
  static constexpr int kMaxPasses = 255;
  static constexpr const char* kTooFewPlanes = "a block lacks more bit-planes than its subband has";

  // A new block with more passes may have several codeword segments, or a longer code for their number.
  static int most_plain_passes(uint8_t style) {
    if ((style & kMixed) != 0) return 0;
    if ((style & (kHighThroughput | kTerminateAll)) != 0) return 1;
    return (style & kBypass) != 0 ? kFirstBypassPass : kPassCountCodes.back().passes - 1;
  }

  // Reads on until a node's value is known, or is at least the threshold.
  template <TagNode TagNodes::* kTree>
  static void refine(HeaderBits& in, TagNodes& nodes, uint32_t parent, uint32_t threshold) {
    uint32_t least = std::max(parent, (nodes.*kTree).least());
    if constexpr (kTree == &TagNodes::first_layer) {
      // A packet seldom has more than one bit for such a node.
      while (least < threshold && in.bit() == 0) ++least;
    } else {
      least += in.run_of<0>(threshold - least);
    }
    nodes.*kTree = {least, least < threshold};
  }

  // Returns the level of the ancestor that is at least the threshold, or 0 if all are known and below it.
  template <TagNode TagNodes::* kTree>
  int read_ancestors(HeaderBits& in, uint32_t x, uint32_t y, uint32_t threshold) {
    int level = 1;
    uint32_t value = 0;
    for (; level < tree_.levels(); ++level) {
      const TagNode node = nodes_[tree_.node(level, x, y)].*kTree;
      if (node.is_known()) {
        value = node.least();
        break;
      }
      if (node.least() >= threshold) return level;
    }
    while (--level > 0) {
      TagNodes& nodes = nodes_[tree_.node(level, x, y)];
      refine<kTree>(in, nodes, value, threshold);
      if (!(nodes.*kTree).is_known()) break;
      value = (nodes.*kTree).least();
    }
    return level;
  }

  // Nearly every new block has one codeword segment, and fields that lie within the bits read ahead. This
  // does for those what read_new_block does, with one check for all the fields. Else it reads nothing.
  bool try_plain_block(HeaderBits& in, CodedBlock& block, uint32_t index, uint32_t least_missing) {
    // This bit ends a run at 32, so that the shifts stay in range. Such a run is then refused.
    constexpr uint64_t kEndOfRuns = uint64_t{1} << 31;
    uint64_t bits = in.ahead();
    const int zeros = std::countl_zero(bits | kEndOfRuns);
    bits <<= zeros + 1;
    const PassCountCode code = kPassCountCodes[bits >> 55];
    bits <<= code.length;
    const int ones = std::countl_zero(~bits | kEndOfRuns);
    bits <<= ones + 1;
    const int length_bits = CodedBlock().length_bits + ones;
    const int width = length_bits + code.passes_log2;
    const uint64_t length = bits >> (64 - width);
    const int used = zeros + 1 + code.length + ones + 1 + width;
    if (used > in.count_ahead() || zeros == 32 || width > 32 || code.passes > most_plain_passes_ ||
        least_missing + zeros > band_.planes || length == 0)
      return false;
    in.skip(used);
    block.missing_planes = static_cast<uint16_t>(least_missing + zeros);
    block.passes = code.passes;
    block.length_bits = static_cast<uint8_t>(length_bits);
    block.coder = is_ht_ ? BlockCoder::kHt : BlockCoder::kClassic;
    add_piece(index, 0, code.passes, length);
    return true;
  }

  [[gnu::noinline]] J2K_HOT const char* read_new_block(HeaderBits& in, uint32_t index,
                                                       uint32_t least_missing) {
    const uint32_t missing_planes = least_missing + in.run_of<0>(band_.planes + 1 - least_missing);
    if (missing_planes > band_.planes) return kTooFewPlanes;
    out_.blocks[index].missing_planes = static_cast<uint16_t>(missing_planes);
    out_.blocks[index].coder = is_ht_ ? BlockCoder::kPlaceholders : BlockCoder::kClassic;
    return read_passes(in, index);
  }

  [[gnu::noinline]] J2K_HOT const char* read_passes(HeaderBits& in, uint32_t index) {
    CodedBlock& block = out_.blocks[index];
    int new_passes = read_pass_count(in);
    if (block.passes + new_passes > kMaxPasses) return "a block has too many coding passes";
    block.length_bits = static_cast<uint8_t>(block.length_bits + in.run_of<1>(kMaxLengthBits));
    if (block.length_bits > kMaxLengthBits) return "a length field is too wide";
    while (new_passes > 0) {
      const SegmentLength segment = read_segment_length(in, block, band_.block_style, new_passes);
      if (segment.fault != nullptr) return segment.fault;
      add_piece(index, block.passes, segment.passes, segment.bytes);
      block.passes = static_cast<uint8_t>(block.passes + segment.passes);
      new_passes -= segment.passes;
    }
    return nullptr;
  }

  void add_piece(uint32_t block, uint8_t first_pass, int passes, uint64_t length) {
    Piece& piece = out_.pieces.emplace_back();
    piece.length = static_cast<uint32_t>(std::min<uint64_t>(length, UINT32_MAX));
    piece.next = block;
    piece.first_pass = first_pass;
    piece.passes = static_cast<uint8_t>(passes);
  }

  const PrecinctBand part_;
  const Band& band_;
  const TagTreeShape tree_;
  TagNodes* const nodes_;
  FramePackets& out_;
  uint32_t blocks_ = static_cast<uint32_t>(out_.blocks.size());
  const bool is_ht_ = (band_.block_style & kHighThroughput) != 0;
  const int most_plain_passes_ = most_plain_passes(band_.block_style);
};

}  // namespace j2kcuda
