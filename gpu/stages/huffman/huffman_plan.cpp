// Lays out the Huffman stage's workspace, removes the stuffing from the scan and cuts it into subsequences.
#include <algorithm>
#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "runtime/arena.h"
#include "stages/huffman/huffman.h"

namespace j2kcuda {
namespace {

// A decoder that starts at a wrong place takes a few units to fall in step, since it must also find out which
// component it is in.
constexpr uint64_t kUnitsInSubsequence = 8;
constexpr uint64_t kFewestSubsequenceBits = 512;
constexpr uint64_t kMostSubsequenceBits = 8192;

// A lane is several times slower than a host core. So once it has had to decode this share of a scan with no
// help from other lanes, libjpeg is the quicker way.
constexpr uint64_t kSerialShare = 8;
constexpr uint64_t kFewestSerialBits = 1 << 17;
constexpr uint64_t kMostSerialBits = 1 << 22;

// A reader holds three words, and may stop up to a word past the end.
constexpr size_t kLookAheadWords = 4;

// Of the symbol 0, which is a DC difference of 0 or the end of a block.
uint32_t length_of_zero(const HuffmanCode& code) {
  auto index = std::ranges::find(code.symbols, 0) - code.symbols.begin();
  uint32_t length = 1;
  while (length < kLongestHuffmanCode && (index -= code.counts[length - 1]) >= 0) ++length;
  return length;
}

// What a unit takes in an area of one colour.
uint32_t flat_unit_bits(const JpegScan& scan) {
  uint32_t bits = 0;
  for (const JpegScan::Component& component : scan.components) {
    bits += component.blocks.across * component.blocks.down *
            (length_of_zero(component.dc) + length_of_zero(component.ac));
  }
  return bits;
}

// Returns the end of the copy. It may write as many bytes as it reads.
uint8_t* copy_unstuffed(Bytes from, uint8_t* to) {
  size_t at = 0;
#ifdef __SSE2__
  // Copies a run, and keeps it up to its first 0xFF. Those come at random, so a branch would be mispredicted.
  constexpr size_t kRun = 64;
  while (at + kRun <= from.size()) {
    uint64_t ffs = 0;
    for (size_t i = 0; i < kRun; i += sizeof(__m128i)) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at + i]));
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i), bytes);
      ffs |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(-1)))) << i;
    }
    const size_t kept = std::countr_zero(ffs | uint64_t{1} << (kRun - 1)) + 1;
    to += kept;
    at += kept + (ffs != 0 ? 1 : 0);
  }
#endif
  for (; at < from.size(); at += from[at] == 0xFF ? 2 : 1) *to++ = from[at];
  return to;
}

}  // namespace

// Sizes are those of the stuffed data, so they are a little too large.
HuffmanPlan::HuffmanPlan(JpegScan scan) : scan_(std::move(scan)) {
  tables_.unit_columns = scan_.unit_columns;
  tables_.unit_rows = scan_.unit_rows;
  tables_.interval_units = scan_.interval_units;
  place_slots();

  uint64_t bytes = 0;
  for (const Bytes interval : scan_.intervals) bytes += interval.size();
  const uint64_t usual_bits = kUnitsInSubsequence * 8 * bytes / (scan_.unit_columns * scan_.unit_rows);
  // With whole flat units to a subsequence, all those in a flat area have the same bits and the same state.
  subsequence_bits_ = round_up<uint32_t>(std::clamp(usual_bits, kFewestSubsequenceBits, kMostSubsequenceBits),
                                         flat_unit_bits(scan_));
  tables_.most_serial_rounds =
      std::clamp(8 * bytes / kSerialShare, kFewestSerialBits, kMostSerialBits) / subsequence_bits_;
  uint32_t subsequences = 0;
  for (const Bytes interval : scan_.intervals) subsequences += subsequences_in(interval.size());
  tables_.groups = static_cast<uint32_t>(ceil_div(subsequences, kWarpSize));

  Arena arena(sizeof(DctTables) + sizeof(HuffmanTables));
  arena.place(tables_.codes, 1);
  arena.place(tables_.subsequences, tables_.groups * kWarpSize + 1);
  arena.place(tables_.words, ceil_div(bytes, 4) + kLookAheadWords);
  upload_end_ = arena.end();
}

void HuffmanPlan::place_slots() {
  const JpegScan::Component& first = scan_.components[0];
  bool shares_codes = true;
  for (uint32_t c = 0; c < scan_.components.size(); ++c) {
    const JpegScan::Component& component = scan_.components[c];
    const ScanComponent place{tables_.blocks(), static_cast<uint32_t>(component.blocks.across),
                              static_cast<uint32_t>(component.blocks.down)};
    tables_.components[c] = place;
    for (uint32_t i = 0; i < place.across * place.down; ++i) {
      tables_.phase_components |= c << 2 * tables_.unit_blocks;
      tables_.phases[tables_.unit_blocks++] = {place.first_slot + i, place.across * place.down};
    }
    shares_codes &= component.dc == first.dc && component.ac == first.ac;
  }
  tables_.code_period = shares_codes ? 1 : tables_.unit_blocks;
}

// An interval's last subsequence takes the remainder, so that no symbol can reach across a whole one.
uint32_t HuffmanPlan::subsequences_in(size_t bytes) const {
  return std::max<uint32_t>((8 * bytes + subsequence_bits_ / 2) / subsequence_bits_, 1);
}

uint64_t HuffmanPlan::place_scratch(uint64_t offset) {
  Arena arena(offset);
  arena.place(tables_.crossings, tables_.groups * kWarpSize);
  arena.place(tables_.first_exits, tables_.groups);
  arena.place(tables_.group_blocks, tables_.groups);
  arena.place(tables_.ac_starts, tables_.blocks());
  arena.place(tables_.dc_values, round_up(tables_.blocks(), HuffmanTables::kSlotsInRun));
  return arena.end();
}

const uint32_t* HuffmanPlan::write(Workspace upload) const {
  HuffmanTables& written = huffman_tables(upload) = tables_;
  written.host_is_refused = &written.is_refused;
  for (size_t c = 0; c < scan_.components.size(); ++c) {
    dct_tables(upload).planes[c].set_steps(scan_.components[c].steps);
    fill_dc_table(scan_.components[c].dc, upload[tables_.codes]->dc[c]);
    fill_ac_table(scan_.components[c].ac, upload[tables_.codes]->ac[c]);
  }

  auto* const data = upload.at<uint8_t>(tables_.words.offset);
  Subsequence* const subsequences = upload[tables_.subsequences];
  uint32_t end = 0;
  uint32_t count = 0;
  uint32_t interval = 0;
  for (; interval < scan_.intervals.size(); ++interval) {
    const uint32_t start = end;
    end = static_cast<uint32_t>(copy_unstuffed(scan_.intervals[interval], data + start) - data);
    const uint32_t first = count;
    for (const uint32_t parts = subsequences_in(end - start); count < first + parts; ++count)
      subsequences[count] = {8 * start + (count - first) * subsequence_bits_, interval, first};
  }
  std::fill(data + end, upload.at<uint8_t>(upload_end_), 0);
  for (; count < tables_.subsequences.count; ++count) subsequences[count] = {8 * end, interval, count};
  return written.host_is_refused;
}

}  // namespace j2kcuda
