// The three coding passes (T.800 D.3) over one unit of one lane's block.
//
// The samples that a pass codes are found for the whole unit at once, as masks, so the lane jumps from each
// to the next. Between units the state lives in global memory: shared memory holds only the unit at hand,
// whatever the block's size, and does not limit how many warps run.
#pragma once

#include "stages/blocks/classic/columns.cuh"
#include "stages/blocks/classic/mq_decoder.cuh"

namespace j2kcuda {

// Where a lane's words in shared memory start, after its contexts. For each of a unit's four words there are
// two of each window, and a pair of masks: the samples to decode, and those that may join them. So one cursor
// steps through all three.
constexpr int kSignificantWindow = kContextCount;
constexpr int kNegativeWindow = kSignificantWindow + kWindowWords;
constexpr int kPendingMasks = kNegativeWindow + kWindowWords;
constexpr int kLaneWordCount = kPendingMasks + kWindowWords;

class ClassicPasses {
 public:
  J2K_DEVICE ClassicPasses(const ClassicDecodeTables& tables, LaneWords words, ColumnScratch scratch,
                           int orientation, uint32_t* room)
      : in(tables, words, room),
        tables_(tables),
        words_(words),
        first_neighbourhood_(orientation * kNeighbourhoods),
        scratch_(scratch) {}

  template <bool kRaw>
  J2K_DEVICE void propagate_significance(const Unit& unit, int plane_array) {
    const Surroundings significant(scratch_, kSignificantArray, unit);
    Columns open;
    Columns visited;
    Columns found{};
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      open.word[k] = inside(unit, k) & ~significant.own[k + 1];
      visited.word[k] = significant.beside_any(k) & open.word[k];
    }
    if (visited.any() != 0) {
      enter(unit, significant, visited, open);
      scan<kSignificancePass, kRaw>(0);
      found = leave(unit, open);
      uint32_t before = 0;
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const uint32_t under = from_above(found.word[k], 0);
        const uint32_t around = under | found.word[k] | from_below(found.word[k], 0);
        visited.word[k] |= (under | from_left(around, before)) & open.word[k];
        before = around;
      }
    }
    scratch_.at(kVisitedArray, unit.index) = visited;
    scratch_.at(plane_array, unit.index) = found;
  }

  template <bool kRaw>
  J2K_DEVICE void refine_magnitudes(const Unit& unit, int plane_array) {
    const Surroundings significant(scratch_, kSignificantArray, unit);
    const Columns refined = scratch_.at(kRefinedArray, unit.index);
    Columns plane = scratch_.at(plane_array, unit.index);
    Columns all = scratch_.at(kVisitedArray, unit.index);
#pragma unroll
    for (int k = 0; k < 4; ++k) all.word[k] = significant.own[k + 1] & ~all.word[k];
    if (all.any() == 0) return;
    scratch_.at(kRefinedArray, unit.index) = all;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const uint32_t crowded = significant.beside_any(k);
      uint32_t todo = all.word[k];
      const auto refine_next = [&] {
        const uint32_t bit = todo & (0 - todo);
        todo ^= bit;
        const uint32_t context = (refined.word[k] & bit) != 0 ? kLaterRefinementContext
                                 : (crowded & bit) != 0       ? kFirstRefinementContext
                                                              : kLoneRefinementContext;
        if (kRaw ? in.raw_bit() : in.decode(context)) plane.word[k] |= bit;
      };
      while (todo != 0) {  // NOLINT(bugprone-infinite-loop): refine_next takes from it.
        in.refill();
        refine_next();
        if (todo != 0) refine_next();
      }
    }
    scratch_.at(plane_array, unit.index) = plane;
  }

  J2K_DEVICE void clean_up(const Unit& unit, int plane_array) {
    const Surroundings significant(scratch_, kSignificantArray, unit);
    Columns open = scratch_.at(kVisitedArray, unit.index);
#pragma unroll
    for (int k = 0; k < 4; ++k) open.word[k] = inside(unit, k) & ~significant.own[k + 1] & ~open.word[k];
    if (open.any() == 0) return;
    enter(unit, significant, open, open);
    scan<kCleanupPass, false>(unit.rows >= 4 ? kTopRow : 0);
    const Columns found = leave(unit, open);
    if (found.any() == 0) return;
    Columns plane = scratch_.at(plane_array, unit.index);
#pragma unroll
    for (int k = 0; k < 4; ++k) plane.word[k] |= found.word[k];
    scratch_.at(plane_array, unit.index) = plane;
  }

  MqDecoder in;

 private:
  struct Pick {
    uint32_t bit;     // In its word of the unit.
    uint32_t place;   // The first bit of its neighbourhood, from that word's part of a window.
    uint32_t nearby;  // The window of significance from that bit on.
    bool is_run;
  };

  static J2K_DEVICE uint32_t window_at(LaneWords cursor, int window, uint32_t place) {
    const LaneWords words = cursor + place / 32;
    return funnel_right(words[window], words[window + 1], place);
  }

  // Decodes the unit's pending samples. A run may start at those of `run_starts`.
  //
  // A warp pays for a sign whenever any lane has one. So each round first lets the lanes decode a few
  // samples, until they find a significant one.
  template <PassKind kKind, bool kRaw>
  J2K_DEVICE void scan(uint32_t run_starts) {
    constexpr int kTries = kKind == kCleanupPass ? 3 : 2;
    LaneWords cursor = words_;
    uint32_t todo = cursor[kPendingMasks];
    uint32_t open = cursor[kPendingMasks + 1];
    Pick pick{};
    for (int words_left = 3; (todo | words_left) != 0;) {
      if (todo == 0) {
        --words_left;
        cursor = cursor + 2;
        todo = cursor[kPendingMasks];
        if constexpr (kKind == kSignificancePass) {
          open = cursor[kPendingMasks + 1];
          todo &= open;
        }
      }
      in.refill();
      bool hit = false;
#pragma unroll
      for (int i = 0; i < kTries; ++i) {
        if (hit || todo == 0 || !in.has_bits_for_two()) break;
        hit = decode_next<kKind, kRaw>(cursor, run_starts, todo, pick);
      }
      // The lanes must meet here, so the compiler may not jump from each try to a sign of its own.
      if (taken_anew(hit ? 1 : 0) == 0) continue;
      if (pick.is_run) {
        const uint32_t row = in.uniform_bits<2>();
        todo |= pick.bit * (0xE << row & 0xF);
        pick.place += row;
        pick.nearby = 0;
      }
      become_significant<kRaw>(cursor, pick);
      if constexpr (kKind == kSignificancePass) {
        // By the sample's row, the neighbours that the scan has yet to reach, as multiples of its own bit.
        const uint64_t reached = uint64_t{pick.bit} * (funnel_right(0x183A3A32, 0, 8 * pick.place) & 0xFF);
        todo |= static_cast<uint32_t>(reached) & open;
        atomic_or(cursor[kPendingMasks + 2], static_cast<uint32_t>(reached >> 32));
      }
    }
  }

  // Takes the first sample out of `todo`, or a whole column if that is a run. Returns the decision.
  template <PassKind kKind, bool kRaw>
  J2K_DEVICE bool decode_next(LaneWords cursor, uint32_t run_starts, uint32_t& todo, Pick& pick) {
    pick.bit = todo & (0 - todo);
    const auto index = static_cast<uint32_t>(highest_bit(pick.bit));
    pick.place = index + (index & ~3U);
    pick.nearby = window_at(cursor, kSignificantWindow, pick.place);
    // `nearby` has a byte to a column and a bit to a row. A run needs three empty columns of six rows.
    pick.is_run = kKind == kCleanupPass && ((pick.nearby & 0x3F3F3F) | (pick.bit & ~run_starts)) == 0;
    todo -= pick.is_run ? 0xF * pick.bit : pick.bit;
    if constexpr (kRaw) return in.raw_bit();
    // Three rows of three columns, weighted by 1, 8 and 64, make a 9-bit index.
    const uint32_t context =
        tables_.significance[add_byte_products(first_neighbourhood_, pick.nearby & 0x070707, 0x400801)];
    return in.decode(pick.is_run ? uint32_t{kRunContext} : context);
  }

  template <bool kRaw>
  J2K_DEVICE void become_significant(LaneWords cursor, const Pick& pick) {
    bool is_negative = false;
    if constexpr (kRaw) {
      is_negative = in.raw_bit();
    } else {
      // The neighbours above, below, left and right each get two bits of an index: significant and negative.
      constexpr uint32_t kStraight = 0x020502;
      constexpr uint32_t kWeights = 0x200108;
      const uint32_t negative = window_at(cursor, kNegativeWindow, pick.place);
      const uint32_t neighbours = add_byte_products(add_byte_products(0, pick.nearby & kStraight, kWeights),
                                                    negative & kStraight, 2 * kWeights);
      is_negative = in.decode(tables_.sign_contexts[neighbours], tables_.sign_flips[neighbours]);
    }
    const uint32_t centre = pick.place + 9;
    const uint32_t bit = funnel_left(0, 1, centre);
    cursor = cursor + centre / 32;
    // No other lane shares these words, but an atomic is one instruction.
    atomic_or(cursor[kSignificantWindow], bit);
    atomic_or(cursor[kNegativeWindow], is_negative ? bit : 0);
  }

  J2K_DEVICE void enter(const Unit& unit, const Surroundings& significant, const Columns& todo,
                        const Columns& open) {
    write_window(significant, words_ + kSignificantWindow);
    write_window({scratch_, kNegativeArray, unit}, words_ + kNegativeWindow);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      words_[kPendingMasks + 2 * k] = todo.word[k];
      words_[kPendingMasks + 2 * k + 1] = open.word[k];
    }
  }

  // Writes the unit back, and returns those of the `open` samples that became significant.
  J2K_DEVICE Columns leave(const Unit& unit, const Columns& open) {
    const Columns significant = read_window(words_ + kSignificantWindow);
    Columns found;
#pragma unroll
    for (int k = 0; k < 4; ++k) found.word[k] = significant.word[k] & open.word[k];
    if (found.any() != 0) {
      scratch_.at(kSignificantArray, unit.index) = significant;
      scratch_.at(kNegativeArray, unit.index) = read_window(words_ + kNegativeWindow);
    }
    return found;
  }

  const ClassicDecodeTables& tables_;
  LaneWords words_;
  uint32_t first_neighbourhood_;
  ColumnScratch scratch_;
};

}  // namespace j2kcuda
