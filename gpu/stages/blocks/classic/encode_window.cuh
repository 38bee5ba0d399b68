// What the classic encoder's passes know of the unit at hand, and how they step through it.
#pragma once

#include "stages/blocks/classic/encode_tables.h"
#include "stages/blocks/classic/scratch.cuh"

namespace j2kcuda {

__device__ const ClassicEncodeTables kClassicEncodeTables = make_classic_encode_tables();

// A mask for each of a stripe's four rows.
struct alignas(kUnitBytes) Rows {
  uint32_t row[4];

  J2K_DEVICE uint32_t any() const { return row[0] | row[1] | row[2] | row[3]; }
  J2K_DEVICE int count() const {
    return count_ones(row[0]) + count_ones(row[1]) + count_ones(row[2]) + count_ones(row[3]);
  }
  J2K_DEVICE bool meets(const Rows& other) const {
    return ((row[0] & other.row[0]) | (row[1] & other.row[1]) | (row[2] & other.row[2]) |
            (row[3] & other.row[3])) != 0;
  }
  J2K_DEVICE void add(const Rows& other) {
#pragma unroll
    for (int r = 0; r < 4; ++r) row[r] |= other.row[r];
  }
};

using RowScratch = ClassicScratch<Rows>;

// A unit's rows with the one above and the one below. Bit 0 is the column left of the unit.
constexpr int kWindowRows = 6;

struct WarpState {
  uint64_t windows[2 * kWindowRows * kWarpSize];  // Of significance and then of signs, by row and lane.
  uint32_t contexts[kContextCount][kWarpSize];
};

class ClassicWindow {
 protected:
  J2K_DEVICE ClassicWindow(const ClassicEncodeTables& tables, WarpState& warp, RowScratch scratch,
                           int orientation)
      : tables_(tables),
        significance_contexts_(held_shared(tables.significance[orientation])),
        significant_(&held_shared(warp.windows[lane_index()])),
        negative_(significant_ + kWindowRows * kWarpSize),
        scratch_(scratch) {}

  struct Pick {
    uint32_t column;
    uint32_t row;
    uint32_t from_row[4];  // Entry r is the column's bit if the sample is in row r or below it, else 0.

    J2K_DEVICE Rows sample() const {
      return {from_row[0] ^ from_row[1], from_row[1] ^ from_row[2], from_row[2] ^ from_row[3], from_row[3]};
    }
  };

  static J2K_DEVICE uint32_t middle(uint64_t row) { return static_cast<uint32_t>(row >> 1); }
  static J2K_DEVICE uint32_t spread(uint64_t row) { return static_cast<uint32_t>(row | row >> 1 | row >> 2); }
  static J2K_DEVICE uint32_t inside(const Unit& unit, int row) {
    return row >= unit.rows ? 0 : unit.width >= 32 ? ~0U : (1U << unit.width) - 1;
  }

  // Removes the first sample in scan order from the masks.
  static J2K_DEVICE Pick take_first(Rows& todo) {
    Pick pick;
    const uint32_t columns = todo.any();
    uint32_t bit = columns & (0 - columns);
    pick.column = static_cast<uint32_t>(highest_bit(bit));
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      pick.from_row[r] = bit;
      const uint32_t row = todo.row[r];
      todo.row[r] = row & ~bit;
      bit &= ~row;
    }
    pick.row = static_cast<uint32_t>((uint64_t{pick.from_row[1]} + pick.from_row[2] + pick.from_row[3]) >>
                                     pick.column);
    return pick;
  }

  static J2K_DEVICE uint32_t neighbourhood(const uint64_t* rows, const Pick& pick) {
    rows += pick.row * kWarpSize;
    const auto three = [&](int r) { return static_cast<uint32_t>(rows[r * kWarpSize] >> pick.column) & 7; };
    return three(0) | three(1) << 3 | three(2) << 6;
  }

  // A sample has become significant, so its open neighbours that the scan has yet to reach are coded too.
  static J2K_DEVICE void reach_neighbours(const Pick& pick, const Rows& open, Rows& todo) {
    const uint32_t* from = pick.from_row;
    const uint32_t reached[4] = {(from[0] ^ from[2]) << 1, (from[0] ^ from[3]) << 1 | (from[0] ^ from[1]),
                                 from[1] << 1 | (from[1] ^ from[2]), from[2] << 1 | (from[2] ^ from[3])};
#pragma unroll
    for (int r = 0; r < 4; ++r) todo.row[r] |= reached[r] & open.row[r];
  }

  // The same for all that a pass has found.
  static J2K_DEVICE void reach_neighbours(const Rows& found, const Rows& open, Rows& visited) {
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      const uint32_t above = r > 0 ? found.row[r - 1] : 0;
      const uint32_t below = r < 3 ? found.row[r + 1] : 0;
      visited.row[r] |= ((above | found.row[r] | below) << 1 | above) & open.row[r];
    }
  }

  // Gives context << 1 | flips.
  J2K_DEVICE uint32_t sign_context_at(const Pick& pick, uint32_t near) const {
    constexpr uint32_t kStraight = 0b010'101'010;
    return tables_.signs[(near & kStraight) >> 1 | (neighbourhood(negative_, pick) & kStraight)];
  }

  // Finds the samples that may yet become significant, and returns those with a significant neighbour.
  static J2K_DEVICE Rows find_candidates(const Unit& unit, const uint64_t (&window)[kWindowRows],
                                         Rows& open) {
    Rows todo;
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      open.row[r] = inside(unit, r) & ~middle(window[r + 1]);
      todo.row[r] = spread(window[r] | window[r + 1] | window[r + 2]) & open.row[r];
    }
    return todo;
  }

  // Calls code(context, sample) for each sample of the refinement pass; false if it has none.
  template <class Code>
  J2K_DEVICE bool for_each_refinement(const Unit& unit, Code code) {
    uint64_t window[kWindowRows];
    load_window(kSignificantArray, unit, window);
    const Rows visited = scratch_.at(kVisitedArray, unit.index);
    const Rows refined = scratch_.at(kRefinedArray, unit.index);
    Rows todo;
    Rows crowded;
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      const uint64_t own = window[r + 1];
      todo.row[r] = middle(own) & ~visited.row[r];
      crowded.row[r] = spread(window[r] | window[r + 2]) | static_cast<uint32_t>(own | own >> 2);
    }
    uint32_t columns = todo.any();
    if (columns == 0) return false;
    scratch_.at(kRefinedArray, unit.index) = todo;
    const auto visit = [&](const Rows& sample) {
      code(refined.meets(sample)   ? kLaterRefinementContext
           : crowded.meets(sample) ? kFirstRefinementContext
                                   : kLoneRefinementContext,
           sample);
    };
    // A warp pays for every row of a column in which any lane has a sample, but less for each.
    constexpr int kDense = 72;
    if (!any_running_lane(todo.count() > kDense)) {
      do visit(take_first(todo).sample());
      while (todo.any() != 0);
      return true;
    }
    do {
      const uint32_t column = columns & (0 - columns);
      columns ^= column;
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        Rows sample{};
        sample.row[r] = column;
        if (todo.meets(sample)) visit(sample);
      }
    } while (columns != 0);
    return true;
  }

  // Finds the samples of the cleanup pass, and returns the columns that start in run-length mode.
  J2K_DEVICE uint32_t find_cleanup(const Unit& unit, const uint64_t (&window)[kWindowRows],
                                   Rows& open) const {
    open = scratch_.at(kVisitedArray, unit.index);
#pragma unroll
    for (int r = 0; r < 4; ++r) open.row[r] = inside(unit, r) & ~middle(window[r + 1]) & ~open.row[r];
    return open.row[3] & ~spread(window[0] | window[1] | window[2] | window[3] | window[4] | window[5]);
  }

  // Takes the samples that a run has covered, down to the picked row, out of the masks.
  static J2K_DEVICE void skip_run(const Pick& pick, Rows& todo) {
#pragma unroll
    for (uint32_t r = 1; r < 4; ++r) todo.row[r] &= r <= pick.row ? ~pick.from_row[0] : ~0U;
  }

  J2K_DEVICE void load_column(int array, const Unit& unit, int index, uint32_t (&rows)[kWindowRows]) const {
    const Rows own = scratch_.at(array, index);
    rows[0] = unit.has_above ? scratch_.at(array, index - unit.columns).row[3] : 0;
#pragma unroll
    for (int r = 0; r < 4; ++r) rows[r + 1] = own.row[r];
    rows[5] = unit.has_below ? scratch_.at(array, index + unit.columns).row[0] : 0;
  }

  J2K_DEVICE void load_window(int array, const Unit& unit, uint64_t (&window)[kWindowRows]) const {
    uint32_t rows[kWindowRows];
    load_column(array, unit, unit.index, rows);
#pragma unroll
    for (int r = 0; r < kWindowRows; ++r) window[r] = uint64_t{rows[r]} << 1;
    if (unit.has_left) {
      load_column(array, unit, unit.index - 1, rows);
#pragma unroll
      for (int r = 0; r < kWindowRows; ++r) window[r] |= rows[r] >> 31;
    }
    if (unit.has_right) {
      load_column(array, unit, unit.index + 1, rows);
#pragma unroll
      for (int r = 0; r < kWindowRows; ++r) window[r] |= uint64_t{rows[r] & 1} << 33;
    }
  }

  // Puts the unit in shared memory, where rows can be picked by index.
  J2K_DEVICE void enter(const Unit& unit, uint64_t (&window)[kWindowRows]) {
#pragma unroll
    for (int r = 0; r < kWindowRows; ++r) significant_[r * kWarpSize] = window[r];
    load_window(kNegativeArray, unit, window);
#pragma unroll
    for (int r = 0; r < kWindowRows; ++r) negative_[r * kWarpSize] = window[r];
  }

  // Writes the unit back, and returns those of the `open` samples that became significant.
  J2K_DEVICE Rows leave(const Unit& unit, const Rows& open) {
    Rows significant;
    Rows negative;
    Rows found;
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      significant.row[r] = middle(significant_[(r + 1) * kWarpSize]);
      negative.row[r] = middle(negative_[(r + 1) * kWarpSize]);
      found.row[r] = significant.row[r] & open.row[r];
    }
    if (found.any() != 0) {
      scratch_.at(kSignificantArray, unit.index) = significant;
      scratch_.at(kNegativeArray, unit.index) = negative;
    }
    return found;
  }

  const ClassicEncodeTables& tables_;
  const uint8_t* significance_contexts_;
  uint64_t* significant_;
  uint64_t* negative_;
  RowScratch scratch_;
};

}  // namespace j2kcuda
