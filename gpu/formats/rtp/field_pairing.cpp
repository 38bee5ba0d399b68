#include "formats/rtp/field_pairing.h"

namespace j2kcuda::rtp {

std::optional<Scanning> FieldPairing::pair_of(const Codestream& first, const Codestream& second) const {
  const auto are = [&](Part a, Part b) { return first.part == a && second.part == b; };
  const uint32_t step = second.timestamp - first.timestamp;
  // After a loss, the second could be of a later frame.
  if (step != 0 && second.follows_loss && step > uint64_t{field_step_} * 3 / 2) return std::nullopt;
  if (are(Part::kTopFirst, Part::kBottomSecond)) return Scanning::kTopFirst;
  if (are(Part::kBottomFirst, Part::kTopSecond)) return Scanning::kBottomFirst;
  if (are(Part::kFirstSegment, Part::kSecondSegment)) return Scanning::kSegmented;
  if (are(Part::kOddField, Part::kEvenField) && (step == 0 || shares_stamps_ == false))
    return Scanning::kTopFirst;
  if (are(Part::kEvenField, Part::kOddField) && step == 0) return Scanning::kBottomFirst;
  return std::nullopt;
}

void FieldPairing::add(Codestream codestream, const Emit& emit) {
  if (codestream.part == Part::kFrame) {
    finish(emit);
    Frame frame;
    frame.parts.push_back(std::move(codestream));
    return emit(std::move(frame));
  }
  const bool is_unordered = codestream.part >= Part::kOddField;
  if (is_unordered && !held_.empty()) {
    const Codestream& last = held_.back();
    if (last.timestamp == codestream.timestamp) {
      shares_stamps_ = true;
    } else if (held_.size() == 2 && !last.follows_loss && !codestream.follows_loss) {
      shares_stamps_ = false;
    }
  }
  held_.push_back(std::move(codestream));
  while (held_.size() >= 2) {
    if (const std::optional<Scanning> scanning = pair_of(held_[0], held_[1])) {
      scanning_ = scanning;
      field_step_ = held_[1].timestamp - held_[0].timestamp;
      Frame frame{*scanning};
      for (int i = 0; i < 2; ++i, held_.pop_front()) frame.parts.push_back(std::move(held_.front()));
      emit(std::move(frame));
    } else if (held_.size() == 2 && is_unordered && shares_stamps_ != false && !held_[1].follows_loss &&
               held_[0].timestamp != held_[1].timestamp) {
      return;  // The next field shows how the sender stamps them.
    } else {
      release_oldest(emit);
    }
  }
}

void FieldPairing::finish(const Emit& emit) {
  while (!held_.empty()) release_oldest(emit);
}

// A field from before the first pair is the end of a frame that began before we joined.
void FieldPairing::release_oldest(const Emit& emit) {
  Frame frame{scanning_.value_or(Scanning::kProgressive)};
  frame.parts.push_back(std::move(held_.front()));
  held_.pop_front();
  frame.parts[0].is_damaged = true;
  if (scanning_) emit(std::move(frame));
}

}  // namespace j2kcuda::rtp
