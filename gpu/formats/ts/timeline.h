// Turns a programme's clock, which wraps and may jump, into a time that runs on.
#pragma once

#include "formats/ts/packet.h"

namespace j2kcuda::ts {

struct ClockMark {
  Ticks pcr = 0;
  Ticks time = 0;

  [[nodiscard]] Ticks time_of(Ticks stamp) const { return time + ticks_between(pcr, stamp); }

  // A small step back is a packet out of order, and one of some seconds forward is a loss.
  [[nodiscard]] bool jumps_to(Ticks next_pcr) const {
    const Ticks step = ticks_between(pcr, next_pcr);
    return step < -100 * kMillisecond || step > 5 * kSecond;
  }

  // The mark of the next PCR. Across a jump the time goes on by the usual distance between two.
  [[nodiscard]] ClockMark followed_by(Ticks next_pcr, bool is_discontinuous) const {
    // A reader that starts from a mark meets its PCR again, with any flag that it has.
    const bool jumps = (is_discontinuous && next_pcr != pcr) || jumps_to(next_pcr);
    return {next_pcr, jumps ? time + 40 * kMillisecond : time_of(next_pcr)};
  }
};

// Finds what must be added to a sender's time to give the receiver's. The network only ever delays a packet,
// so the earliest arrival of each second counts.
class ClockFollower {
 public:
  void note(Ticks time, Ticks arrival) {
    if (!offset_) {
      offset_ = wanted_ = least_ = arrival - time;
      window_start_ = last_time_ = time;
    }
    least_ = std::min(least_, arrival - time);
    if (time - window_start_ >= kSecond) {
      wanted_ = least_;
      least_ = arrival - time;
      window_start_ = time;
      if (std::abs(wanted_ - *offset_) > kLargestDrift) offset_ = wanted_;
    }
    const Ticks most = std::max<Ticks>(time - last_time_, 0) / kTimePerCorrection;
    *offset_ += std::clamp(wanted_ - *offset_, -most, most);
    last_time_ = time;
  }

  // When the sender's clock has jumped.
  void restart() { offset_.reset(); }

  [[nodiscard]] std::optional<Ticks> offset() const { return offset_; }

 private:
  static constexpr Ticks kLargestDrift = 100 * kMillisecond;  // More is made up for at once.
  static constexpr Ticks kTimePerCorrection = 1000;

  std::optional<Ticks> offset_;
  Ticks wanted_ = 0;
  Ticks least_ = 0;
  Ticks window_start_ = 0;
  Ticks last_time_ = 0;
};

}  // namespace j2kcuda::ts
