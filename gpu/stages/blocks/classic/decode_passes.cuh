// The three coding passes (T.800 D.3) over one unit of one lane's block.
//
// The samples that a pass codes are found for the whole unit at once, as row masks, so the lane
// jumps from each to the next. Between units the state lives in global memory: shared memory holds
// only the unit at hand, whatever the block's size, and does not limit how many warps run.
#pragma once

#include "stages/blocks/classic/mq_decoder.cuh"
#include "stages/blocks/classic/window.cuh"

namespace j2kcuda {

class ClassicPasses : ClassicWindow {
 public:
  J2K_DEVICE ClassicPasses(const ClassicTables& tables, WarpState& warp, ClassicScratch scratch,
                           int orientation, uint16_t* room)
      : ClassicWindow(tables, warp, scratch, orientation),
        in(tables, &held_shared(warp.contexts[0][lane_index()]), room) {}

  template <bool kRaw>
  J2K_DEVICE void propagate_significance(const Unit& unit, int plane_array) {
    uint64_t window[kWindowRows];
    load_window(kSignificantArray, unit, window);
    Rows open;
    Rows todo = find_candidates(unit, window, open);
    Rows visited = todo;
    Rows found{};
    if (todo.any() != 0) {
      enter(unit, window);
      do {
        const Pick pick = take_first(todo);
        const uint32_t near = neighbourhood(significant_, pick);
        if (!(kRaw ? in.raw_bit() : in.decode(significance_contexts_[near]))) continue;
        become_significant<kRaw>(pick, near);
        reach_neighbours(pick, open, todo);
      } while (todo.any() != 0);
      found = leave(unit, open);
      reach_neighbours(found, open, visited);
    }
    scratch_.at(kVisitedArray, unit.index) = visited;
    scratch_.at(plane_array, unit.index) = found;
  }

  template <bool kRaw>
  J2K_DEVICE void refine_magnitudes(const Unit& unit, int plane_array) {
    Rows plane = scratch_.at(plane_array, unit.index);
    const auto decode = [&](uint32_t context, const Rows& sample) {
      if (kRaw ? in.raw_bit() : in.decode(context)) plane.add(sample);
    };
    if (for_each_refinement(unit, decode)) scratch_.at(plane_array, unit.index) = plane;
  }

  J2K_DEVICE void clean_up(const Unit& unit, int plane_array) {
    uint64_t window[kWindowRows];
    load_window(kSignificantArray, unit, window);
    Rows open;
    uint32_t quiet = find_cleanup(unit, window, open);
    if (open.any() == 0) return;
    enter(unit, window);
    Rows todo = open;
    do {
      Pick pick = take_first(todo);
      const uint32_t column = pick.from_row[0];
      const uint32_t near = neighbourhood(significant_, pick);
      const bool is_run = (quiet & column) != 0;
      const bool hit = in.decode(is_run ? uint32_t{kRunContext} : significance_contexts_[near]);
      if (is_run) {
        pick.row = hit ? uniform_bits(2) : 3;
        skip_run(pick, todo);
      }
      if (hit) {
        become_significant<false>(pick, near);
        quiet &= ~(column | column << 1);
      }
    } while (todo.any() != 0);
    Rows found = leave(unit, open);
    if (found.any() == 0) return;
    found.add(Rows(scratch_.at(plane_array, unit.index)));
    scratch_.at(plane_array, unit.index) = found;
  }

  J2K_DEVICE uint32_t uniform_bits(int count) {
    uint32_t value = 0;
#pragma unroll 1
    for (; count > 0; --count) value = value << 1 | (in.decode(kUniformContext) ? 1 : 0);
    return value;
  }

  MqDecoder in;

 private:
  template <bool kRaw>
  J2K_DEVICE void become_significant(const Pick& pick, uint32_t near) {
    bool is_negative = false;
    if constexpr (kRaw) {
      is_negative = in.raw_bit();
    } else {
      const uint32_t sign = sign_context_at(pick, near);
      is_negative = in.decode(sign >> 1) != ((sign & 1) != 0);
    }
    const uint64_t bit = uint64_t{2} << pick.column;
    significant_[(pick.row + 1) * kWarpSize] |= bit;
    if (is_negative) negative_[(pick.row + 1) * kWarpSize] |= bit;
  }
};

}  // namespace j2kcuda
