// Finds the state in which a decoder enters each subsequence, without decoding the scan from its start.
//
// A decoder that starts in a wrong state soon falls in step with the right one, so it mostly leaves a
// subsequence in the right state. Each lane therefore starts from a guess, and decodes again whenever the
// lane before it has left in another state. When no lane has to, all states follow from the first, and so are
// exact.
#pragma once

#include "stages/huffman/symbol_reader.cuh"

namespace j2kcuda {

// Between two symbols. All 0 is the start of a restart interval.
struct DecoderState {
  static constexpr uint32_t kUnknown = ~0U;  // As a packed state.

  uint32_t skipped_bits;  // Of the subsequence, which belong to a symbol that started before it.
  uint32_t phase;
  uint32_t coefficient;  // The next one, in zigzag order.

  static J2K_DEVICE DecoderState unpack(uint32_t word) { return {word >> 16, word >> 8 & 0xFF, word & 0xFF}; }
  J2K_DEVICE uint32_t pack() const { return skipped_bits << 16 | phase << 8 | coefficient; }
};

// Follows blocks and units through the symbols that it reads.
class ScanReader {
 public:
  // The phase returns to 0 after `period` blocks.
  J2K_DEVICE ScanReader(Workspace frame, const ScanCodes& codes, uint32_t start, DecoderState state,
                        uint32_t period)
      : symbols_(held_in_registers(frame[huffman_tables(frame).words]), start + state.skipped_bits),
        codes_(codes),
        phase_components_(huffman_tables(frame).phase_components),
        period_(period),
        phase_(state.phase),
        coefficient_(state.coefficient) {}

  J2K_DEVICE uint32_t position() const { return symbols_.position(); }
  J2K_DEVICE uint32_t phase() const { return phase_; }
  J2K_DEVICE bool starts_block() const { return coefficient_ == 0; }
  J2K_DEVICE DecoderState state_at(uint32_t start) const {
    return {position() - start, phase_, coefficient_};
  }

  J2K_DEVICE HuffmanSymbol read() {
    const CodeTable* const tables = starts_block() ? codes_.dc : codes_.ac;
    const HuffmanSymbol symbol = symbols_.read(tables[phase_components_ >> 2 * phase_ & 3]);
    coefficient_ += symbol.entry.advance();
    if (coefficient_ >= kDctSamples) {
      coefficient_ = 0;
      phase_ = phase_ + 1 == period_ ? 0 : phase_ + 1;
    }
    return symbol;
  }

 private:
  SymbolReader symbols_;
  const ScanCodes& codes_;
  uint32_t phase_components_;
  uint32_t period_;
  uint32_t phase_;
  uint32_t coefficient_;
};

// The bits of one subsequence.
struct SubsequenceSpan {
  J2K_DEVICE SubsequenceSpan(Workspace frame, uint32_t index) {
    const Subsequence* const own = in_global_memory(frame[huffman_tables(frame).subsequences]) + index;
    start = own[0].start;
    end = own[1].start;
    starts_interval = own[0].first == index;
    ends_interval = own[1].first == index + 1;
  }

  uint32_t start;
  uint32_t end;
  bool starts_interval;
  bool ends_interval;
};

// Decodes the symbols that start in the subsequence.
J2K_DEVICE Crossing cross(Workspace frame, const ScanCodes& codes, const SubsequenceSpan& span,
                          uint32_t entry) {
  ScanReader reader(frame, codes, span.start, DecoderState::unpack(entry), huffman_tables(frame).code_period);
  uint32_t blocks = 0;
  while (reader.position() < span.end) {
    reader.read();
    blocks += reader.starts_block() ? 1 : 0;
  }
  return {entry, reader.state_at(span.end).pack(), blocks, 0};
}

// In a flat area of the picture the same bits repeat, and a decoder can stay out of step for ever. But there
// the subsequences are alike and all have the same state, so a run of them can take it from its first at
// once. Returns the lanes of this lane's run, up to itself. All lanes call it.
J2K_DEVICE uint32_t find_run(Workspace frame, const SubsequenceSpan& span) {
  const uint32_t* const words = in_global_memory(frame[huffman_tables(frame).words]);
  const uint32_t distance = span.start - from_previous_lane(span.start);
  bool repeats = lane_index() > 0 && !span.starts_interval;
  for (uint32_t at = span.start; repeats && at < span.end; at += 32)
    repeats = bits_at(words, at) == bits_at(words, at - distance);
  const uint32_t up_to_own = ~0U >> (kWarpSize - 1 - lane_index());
  return up_to_own & ~0U << (kWarpSize - 1 - leading_zeros(lanes_where(!repeats) & up_to_own));
}

J2K_DEVICE int first_lane_of(uint32_t lanes) { return kWarpSize - 1 - leading_zeros(lanes & (0 - lanes)); }

// Makes each subsequence of a group start in the state in which the one before it ends, and the first in
// `group_entry`. A fresh group has not been decoded yet. Returns the number of rounds, which is at most 32,
// since each settles at least the first lane that was wrong. A whole warp calls it.
J2K_DEVICE uint32_t settle_group(Workspace frame, const ScanCodes& codes, uint32_t group,
                                 uint32_t group_entry, bool is_fresh) {
  const uint32_t index = group * kWarpSize + lane_index();
  const SubsequenceSpan span(frame, index);
  Crossing* const stored = in_global_memory(frame[huffman_tables(frame).crossings]) + index;
  Crossing crossing = is_fresh ? Crossing{DecoderState::kUnknown, 0, 0, 0} : *stored;
  const uint32_t run = find_run(frame, span);
  uint32_t rounds = 0;
  for (;; ++rounds) {
    const uint32_t previous_exit = from_previous_lane(crossing.exit);
    const uint32_t due = span.starts_interval ? 0 : lane_index() == 0 ? group_entry : previous_exit;
    const uint32_t wrong = lanes_where(due != crossing.entry);
    if (wrong == 0) break;
    const uint32_t entry = from_lane(due, (wrong & run) != 0 ? first_lane_of(wrong & run) : lane_index());
    if (entry != crossing.entry) crossing = cross(frame, codes, span, entry);
  }
  crossing.earlier_blocks = inclusive_sum(crossing.blocks) - crossing.blocks;
  *stored = crossing;
  if (is_fresh && lane_index() == kWarpSize - 1)
    frame[huffman_tables(frame).first_exits][group] = crossing.exit;
  return rounds;
}

}  // namespace j2kcuda
