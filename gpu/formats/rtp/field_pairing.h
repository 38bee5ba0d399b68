// Joins the fields or segments of each frame, and never those of two frames.
#pragma once

#include <deque>

#include "formats/rtp/reassembly.h"

namespace j2kcuda::rtp {

enum class Scanning { kProgressive, kTopFirst, kBottomFirst, kSegmented };

struct Frame {
  Scanning scanning = Scanning::kProgressive;
  std::vector<Codestream> parts;  // The earlier first. A field whose partner was lost is alone.
};

// RFC 5371's fields are one frame if they share a timestamp, which also shows their order. If the sender
// stamps each field, an odd one goes with the even one after it. Up to two are held until it is clear which
// it does.
class FieldPairing {
 public:
  using Emit = std::function<void(Frame)>;

  void add(Codestream codestream, const Emit& emit);
  void finish(const Emit& emit);

 private:
  [[nodiscard]] std::optional<Scanning> pair_of(const Codestream& first, const Codestream& second) const;
  void release_oldest(const Emit& emit);

  std::deque<Codestream> held_;
  std::optional<Scanning> scanning_;   // Of the last pair.
  std::optional<bool> shares_stamps_;  // In RFC 5371.
  uint32_t field_step_ = 0;            // Between the timestamps of the last pair.
};

}  // namespace j2kcuda::rtp
