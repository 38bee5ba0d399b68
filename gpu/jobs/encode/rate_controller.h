// Holds encoded frames to their byte caps.
#pragma once

#include <algorithm>
#include <utility>

#include "jobs/encode/encode_plan.h"
#include "runtime/error.h"

namespace j2kcuda {

// The stages only estimate packet headers and HT lengths. This holds a frame to its caps by what was
// really written, and says whether to run it again with other budgets.
class RateController {
 public:
  RateController() = default;
  explicit RateController(const EncodePlan& plan) : budgets(plan.tables().budgets), caps_(plan.caps()) {}

  bool accepts(const FrameWriter& frame, const EncodeReport& report) {
    constexpr int kMostRaises = 3;
    // A picture that its samples have misjudged is sized in full.
    if (budgets.may_estimate) {
      budgets.may_estimate = frame.size() <= caps_.frame && is_even(report) &&
                             (is_filled(frame) || (report.budget_binds | report.lowest_plane) == 0);
      return budgets.may_estimate;
    }
    bool fits = lower(budgets.frame, frame.size(), caps_.frame);
    for (int c = 0; c < kCappedComponents; ++c)
      fits &= lower(budgets.components[c], frame.component_sizes()[c], caps_.component);
    if (!fits) {
      ++overruns_;
      return false;
    }
    const uint64_t unused = caps_.frame - std::min<uint64_t>(frame.size(), caps_.frame);
    if (is_filled(frame) || overruns_ > 0) return true;
    // The survey took the picture for harder than it is.
    if (report.budget_binds == 0)
      return report.lowest_plane == 0 || !std::exchange(budgets.may_skip_planes, false);
    budgets.frame = static_cast<uint32_t>(
        std::min<uint64_t>(budgets.frame + (unused - caps_.frame / 200) *
                                               std::max<uint64_t>(budgets.frame, frame.size()) / frame.size(),
                           kNoBudget - 1));
    return raises_++ == kMostRaises;
  }

  Budgets budgets;

 private:
  [[nodiscard]] bool is_filled(const FrameWriter& frame) const {
    return frame.size() + caps_.frame / 40 >= caps_.frame;
  }

  // False if a later round of HT blocks was cut over a bit-plane coarser than the first, which then took its
  // bytes.
  static bool is_even(const EncodeReport& report) {
    // A threshold holds the bits of a float, so this adds 2 to its exponent: one bit-plane is four times the
    // slope.
    constexpr uint32_t kOneBitPlane = 2 << 23;
    return report.highest_threshold - report.first_threshold <= kOneBitPlane;
  }

  // The margin grows, so that in the end no block is left, and the plan has seen to it that then all fits.
  [[nodiscard]] bool lower(uint32_t& budget, uint64_t size, uint64_t cap) const {
    if (cap == 0 || size <= cap) return true;
    if (budget == 0) fail(StatusCode::kBadArgument, "the headers alone pass the cap of ", cap, " bytes");
    budget -= static_cast<uint32_t>(std::min<uint64_t>(budget, size - cap + ((cap / 1000 + 1) << overruns_)));
    return false;
  }

  ByteCaps caps_;
  int overruns_ = 0;
  int raises_ = 0;
};

}  // namespace j2kcuda
