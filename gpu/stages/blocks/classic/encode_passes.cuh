// The three coding passes (T.800 D.3) over one unit of one lane's block, for encoding.
#pragma once

#include "stages/blocks/classic/encode_window.cuh"
#include "stages/blocks/encoding.h"
#include "stages/blocks/mq_encoder.h"

namespace j2kcuda {

// The array of signs is whole from the start; a sign counts only once its sample is significant.
class ClassicEncodePasses : ClassicWindow {
 public:
  J2K_DEVICE ClassicEncodePasses(const ClassicEncodeTables& tables, WarpState& warp, RowScratch scratch,
                                 const EncodeView& view)
      : ClassicWindow(tables, warp, scratch, view.block.orientation),
        out(tables, &held_shared(warp.contexts[0][lane_index()]), view.slot, view.block.capacity) {}

  J2K_DEVICE void propagate_significance(const Unit& unit, const Rows& bits) {
    uint64_t window[kWindowRows];
    load_window(kSignificantArray, unit, window);
    Rows open;
    Rows todo = find_candidates(unit, window, open);
    Rows visited = todo;
    if (todo.any() != 0) {
      enter(unit, window);
      do {
        const Pick pick = take_first(todo);
        const uint32_t near = neighbourhood(significant_, pick);
        const bool hit = bits.meets(pick.sample());
        out.encode(significance_contexts_[near], hit ? 1 : 0);
        if (!hit) continue;
        become_significant(pick, near);
        reach_neighbours(pick, open, todo);
      } while (todo.any() != 0);
      Rows found = leave(unit, open);
      reach_neighbours(found, open, visited);
      found.add(Rows(scratch_.at(kPropagatedArray, unit.index)));
      scratch_.at(kPropagatedArray, unit.index) = found;
    }
    scratch_.at(kVisitedArray, unit.index) = visited;
  }

  J2K_DEVICE void refine_magnitudes(const Unit& unit, const Rows& bits) {
    for_each_refinement(
        unit, [&](uint32_t context, const Rows& sample) { out.encode(context, bits.meets(sample) ? 1 : 0); });
  }

  J2K_DEVICE void clean_up(const Unit& unit, const Rows& bits) {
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
      const bool hit = is_run ? (bits.any() & column) != 0 : bits.meets(pick.sample());
      out.encode(is_run ? uint32_t{kRunContext} : significance_contexts_[near], hit ? 1 : 0);
      if (is_run) {
        pick.row = (bits.row[0] & column) != 0   ? 0
                   : (bits.row[1] & column) != 0 ? 1
                   : (bits.row[2] & column) != 0 ? 2
                                                 : 3;
#pragma unroll 1
        for (int bit = 1; hit && bit >= 0; --bit) out.encode(kUniformContext, pick.row >> bit & 1);
        skip_run(pick, todo);
      }
      if (hit) {
        become_significant(pick, near);
        quiet &= ~(column | column << 1);
      }
    } while (todo.any() != 0);
    leave(unit, open);
  }

  MqEncoder<kWarpSize> out;

 private:
  J2K_DEVICE void become_significant(const Pick& pick, uint32_t near) {
    const uint32_t sign = sign_context_at(pick, near);
    out.encode(
        sign >> 1,
        (static_cast<uint32_t>(negative_[(pick.row + 1) * kWarpSize] >> (pick.column + 1)) ^ sign) & 1);
    significant_[(pick.row + 1) * kWarpSize] |= uint64_t{2} << pick.column;
  }
};

}  // namespace j2kcuda
