// What an HT cleanup pass writes for a pair of quads (T.814 annex F). A pair
// depends only on samples, so any number can be coded at once.
#pragma once

#include <bit>
#include <cmath>
#include <span>

#include "stages/blocks/encoding.h"
#include "stages/blocks/ht/mel_encoder.h"

namespace j2kcuda {

struct HtEncodeTables {
  // By row (first or later), context, significant samples, and those that have the largest exponent
  // if there is an offset: known << 12 | length << 8 | codeword.
  uint16_t codes[2][8][16][16];
};

constexpr void fill_encode_table(std::span<const QuadCode> codes, uint16_t (&table)[8][16][16]) {
  const auto bits_spent = [](uint32_t entry) {
    return static_cast<int>(entry >> 8 & 7) - std::popcount(entry >> 12);
  };
  for (const QuadCode& code : codes) {
    const auto entry = static_cast<uint16_t>(code.known << 12 | code.length << 8 | code.codeword);
    for (int largest = code.has_offset; largest < (code.has_offset != 0 ? 16 : 1); ++largest) {
      uint16_t& best = table[code.context][code.significant][largest];
      if ((largest & code.known) == code.ones && (best == 0 || bits_spent(entry) < bits_spent(best)))
        best = entry;
    }
  }
}

constexpr HtEncodeTables make_ht_encode_tables() {
  HtEncodeTables tables{};
  fill_encode_table(kFirstRowCodes, tables.codes[0]);
  fill_encode_table(kLaterRowCodes, tables.codes[1]);
  return tables;
}

// HT has no embedded passes to cut short, so its truncation points are ways to code a block: at a bit-plane,
// with the magnitudes below a threshold taken as zero. Planes alone are 6 dB apart, and mixing blocks of two
// planes loses up to 1 dB; other dead zones fill the gap. Until a block is coded, its record's `passes` holds
// the dead zone in quarters of a step.
struct TruncationPoint {
  static constexpr int kPlainDeadZone = 4;

  J2K_STAGE TruncationPoint(int bit_plane, int dead_zone)
      : plane(bit_plane), threshold(larger((dead_zone << bit_plane) / kPlainDeadZone, 1)) {}

  [[nodiscard]] J2K_STAGE uint32_t quantise(uint32_t magnitude) const {
    return magnitude < threshold ? 0 : larger(magnitude >> plane, 1U);
  }

  // In steps squared, with the true value in the middle of its step.
  [[nodiscard]] J2K_STAGE float error(uint32_t magnitude) const {
    const uint32_t kept = quantise(magnitude);
    const auto halves = static_cast<float>(
        static_cast<int32_t>(2 * magnitude + 1 - (kept != 0 ? (2 * kept + 1) << plane : 0)));
    return halves * halves / 4;
  }

  int plane;
  uint32_t threshold;
};

constexpr int kVariedPlanes = 3;

// A truncation point with the plain dead zone.
struct PlainTruncation {
  [[nodiscard]] J2K_STAGE uint32_t quantise(uint32_t magnitude) const { return magnitude >> plane; }

  int plane;
};

// For a plain truncation point at plane 0, where there is nothing to do.
struct NoTruncation {
  static J2K_STAGE uint32_t quantise(uint32_t magnitude) { return magnitude; }
};

// What measuring a truncation point adds up.
struct TruncationSums {
  uint32_t bits = 0;
  uint32_t mel_symbols = 0;
  uint32_t mel_ones = 0;
  float error = 0;
  uint32_t significant = 0;  // Samples.
};

struct PairSamples {
  // Fills in what lies around the pair at (x, y).
  J2K_STAGE void look_around(const EncodeView& view, int x, int y) {
    first_row = y == 0;
    has_second = x + 2 < view.block.width;
    const auto magnitude = [&](int dx, int dy) { return magnitude_of(view.at(x + dx, y + dy)); };
    for (int i = 0; i < 3; ++i) above[i] = larger(magnitude(2 * i - 1, -1), magnitude(2 * i, -1));
    left[0] = first_row ? larger(magnitude(-2, 0), magnitude(-2, 1)) : 0;
    left[1] = magnitude(-1, 0);
    left[2] = magnitude(-1, 1);
  }

  int32_t values[8];  // Down each column in turn.
  uint32_t above[3];  // The largest magnitude of each two columns, from the one before the pair.
  uint32_t left[3];   // Of the quad before: its first column, and the two samples of its second.
  bool first_row;
  bool has_second;
};

struct PairCode {
  template <class AnyTruncation>
  J2K_STAGE PairCode(const HtEncodeTables& tables, const PairSamples& samples, const AnyTruncation& point) {
    uint32_t left = 0;
    for (int i = 0; i < 3; ++i) left |= point.quantise(samples.left[i]) != 0 ? 2 << i : 0;
    uint32_t offsets[2];
    for (int q = 0; q < 2; ++q) {
      const uint32_t before = point.quantise(samples.above[q]);
      const uint32_t after = point.quantise(samples.above[q + 1]);
      const uint32_t context = samples.first_row
                                   ? left >> 1 | (left & 1)
                                   : (before != 0 ? 1 : 0) | (left >= 4 ? 2 : 0) | (after != 0 ? 4 : 0);
      left = code_quad(tables, samples, q, point, context, larger(before, after), offsets[q]);
    }
    code_offsets(samples.first_row, offsets[0], offsets[1]);
  }

  [[nodiscard]] J2K_STAGE uint32_t magnitude_bits() const {
    uint32_t total = 0;
    for (const Bits& sample : magnitudes) total += sample.count;
    return total;
  }

  Bits mel;
  Bits vlc;
  Bits magnitudes[8];
  uint32_t significant = 0;  // Samples.
  bool has_significant = false;

 private:
  // Returns the pattern of significant samples.
  template <class AnyTruncation>
  J2K_STAGE uint32_t code_quad(const HtEncodeTables& tables, const PairSamples& samples, int q,
                               const AnyTruncation& point, uint32_t context, uint32_t above,
                               uint32_t& offset) {
    uint32_t odd[4];  // Twice the magnitude less one; 0 if insignificant.
    uint32_t pattern = 0;
    for (int i = 0; i < 4; ++i) {
      odd[i] = larger(2 * point.quantise(magnitude_of(samples.values[4 * q + i])), 1U) - 1;
      pattern |= (odd[i] & 1) << i;
    }
    const int predicted = (pattern & (pattern - 1)) != 0 ? width_of(larger(above, 2U) - 1) : 1;
    const int bound = larger(width_of(odd[0] | odd[1] | odd[2] | odd[3]), predicted);
    offset = bound - predicted;
    uint32_t largest = 0;
    for (int i = 0; i < 4; ++i) largest |= odd[i] >> (bound - 1) << i;
    const bool exists = q == 0 || samples.has_second;
    // A quad of no significance in context 0 has no codeword, and its entry is 0.
    const uint32_t entry =
        exists ? tables.codes[samples.first_row ? 0 : 1][context][pattern][offset != 0 ? largest : 0] : 0;
    if (exists && context == 0) mel.append(pattern != 0 ? 1 : 0, 1);
    vlc.append(entry & 0x7F, entry >> 8 & 7);
    for (int i = 0; i < 4; ++i) {
      const uint32_t length = (odd[i] & 1) * bound - (entry >> (12 + i) & 1);
      magnitudes[4 * q + i] = {(odd[i] - (samples.values[4 * q + i] < 0 ? 0 : 1)) & ~(~0U << length), length};
    }
    significant += (odd[0] & 1) + (odd[1] & 1) + (odd[2] & 1) + (odd[3] & 1);
    has_significant |= pattern != 0;
    return pattern;
  }

  J2K_STAGE void put_prefix(uint32_t offset) {
    vlc.append(offset >= 5 ? 0 : 0x44210 >> (4 * offset) & 7, offset < 3 ? offset : 3);
  }
  J2K_STAGE void put_suffix(uint32_t offset) {
    if (offset >= 3) vlc.append(offset - (offset >= 5 ? 5 : 3), offset >= 5 ? 5 : 1);
  }

  J2K_STAGE void code_offsets(bool first_row, uint32_t first, uint32_t second) {
    bool second_is_one_bit = false;
    if (first_row && first != 0 && second != 0) {
      const uint32_t base = first > 2 && second > 2 ? 2 : 0;
      mel.append(base / 2, 1);
      second_is_one_bit = base == 0 && first > 2;
      first -= base;
      second -= base;
    }
    put_prefix(first);
    second_is_one_bit ? vlc.append(second - 1, 1) : put_prefix(second);
    put_suffix(first);
    put_suffix(second);
  }
};

// The size of a cleanup pass: exact but for stuffing, and for MEL, which is taken from its entropy.
J2K_STAGE uint16_t estimate_ht_bytes(const TruncationSums& sums) {
  const auto symbols = static_cast<float>(sums.mel_symbols);
  const float all = binary_logarithm(symbols);
  const auto share = [&](float count) { return count > 0 ? count * (all - binary_logarithm(count)) : 0; };
  const float mel =
      share(static_cast<float>(sums.mel_ones)) + share(static_cast<float>(sums.mel_symbols - sums.mel_ones));
  return static_cast<uint16_t>((static_cast<float>(sums.bits) + mel + symbols / 64) * (1.001F / 8) + 4);
}

J2K_STAGE void measure_pair(const HtEncodeTables& tables, const PairSamples& samples,
                            const TruncationPoint& point, TruncationSums& sums) {
  const PairCode code(tables, samples, point);
  sums.bits += code.vlc.count + code.magnitude_bits();
  sums.mel_symbols += code.mel.count;
  sums.mel_ones += (code.mel.value & 1) + (code.mel.value >> 1 & 1) + (code.mel.value >> 2);
  sums.significant += code.significant;
  for (const int32_t value : samples.values) sums.error += point.error(magnitude_of(value));
}

// Calls visit(plane, dead_zone, whether the plane has several) from the finest truncation point up, until it
// returns false.
template <class Visit>
J2K_STAGE void for_each_truncation(const EncodeTables& tables, Visit visit) {
  const auto lowest = static_cast<int>(tables.report.lowest_plane);
  // A quarter of a step needs two planes below it. The threshold that is taken will not lie far up.
  const int varied_end =
      larger(lowest, 2) + (tables.budgets.may_skip_planes ? kVariedPlanes : kMaxEncodedPlanes);
  for (int plane = lowest;; ++plane) {
    const int reach = plane >= 2 && plane < varied_end ? 1 : 0;
    for (int offset = -reach; offset <= reach; ++offset) {
      if (!visit(plane, TruncationPoint::kPlainDeadZone + offset, reach > 0)) return;
    }
  }
}

// Lists a block's truncation points from the finest up, until one leaves nothing. `measure` gives a
// truncation point's TruncationSums.
template <class Measure>
J2K_STAGE void list_truncation_points(const EncodeView& view, bool writes, Measure measure) {
  int count = 0;
  float finer_error = 0;
  for_each_truncation(view.tables, [&](int plane, int dead_zone, bool) {
    const TruncationSums sums = measure(TruncationPoint(plane, dead_zone));
    if (writes && count > 0) view.points[count - 1].gain = sums.error - finer_error;
    if (sums.significant == 0) return false;
    if (writes)
      view.points[count].record = {estimate_ht_bytes(sums), static_cast<uint8_t>(dead_zone),
                                   static_cast<uint8_t>(plane + 1)};
    finer_error = sums.error;
    ++count;
    return true;
  });
  if (writes) *view.point_count = static_cast<uint8_t>(count);
}

// Whether a byte holds only its low seven bits. VLC and MagRef grow backwards.
J2K_STAGE bool is_stuffed(bool backwards, uint32_t previous, uint32_t byte) {
  return backwards ? previous > 0x8F && (byte & 0x7F) == 0x7F : previous == 0xFF;
}

// The suffix's length takes the last byte and the low half of the one before.
J2K_STAGE void write_suffix_length(uint8_t* end, int length) {
  end[-1] = static_cast<uint8_t>(length >> 4);
  end[-2] = static_cast<uint8_t>((end[-2] & 0xF0) | (length & 15));
}

}  // namespace j2kcuda
