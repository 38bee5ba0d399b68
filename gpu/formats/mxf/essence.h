// What only the JPEG 2000 essence can say: where a clip's frames end, and whether they are fields.
#pragma once

#include "formats/j2k/framing.h"
#include "formats/mxf/track.h"

namespace j2kcuda::mxf {

// Cuts one frame from a clip, which has no keys between its frames (SMPTE ST 422).
class ClipCutter {
 public:
  // The first frame in the rest of a clip, as an item of its own. Nothing until all of it has come, or if
  // there is none.
  std::optional<Klv> cut(const ByteSource& source, uint64_t from, uint64_t clip_end);

 private:
  uint64_t searched_ = 0;
  std::optional<uint64_t> start_;
  FrameFollower follower_;
};

// Corrects a picture track whose first element is a single field.
void recognise_single_fields(const ByteSource& element, Track& track);

}  // namespace j2kcuda::mxf
