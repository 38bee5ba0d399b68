// Finds where frames start and end in a run of bytes, by following box, marker and tile-part lengths.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "io/byte_source.h"
#include "tables/picture.h"

namespace j2kcuda {

enum class FrameStart { kNone, kCodestream, kCodestreamBox, kFile };

// The most bytes that sniff_frame_start looks at.
constexpr size_t kSignatureBytes = 12;

FrameStart sniff_frame_start(Bytes bytes);

// The first frame that starts at or after `from` and before `end`.
std::optional<size_t> find_frame_start(const ByteSource& source, size_t from, size_t end = SIZE_MAX);

// Follows the frame at the start of a growing source. It goes on where it stopped, and does not
// look at the packet data unless a length is absent or wrong.
class FrameFollower {
 public:
  // The frame's length, once the source holds all of it.
  std::optional<size_t> follow(const ByteSource& source);

  // The frame's length when nothing more of it will come.
  size_t finish(const ByteSource& source);

  // Whether a signature at this offset could be the frame's own box or codestream.
  [[nodiscard]] bool is_own_signature(size_t offset) const;

 private:
  enum class State { kBoxes, kMarkers, kOpenTilePart, kLateHeader, kLost, kDone };

  bool follow_box(const ByteSource& source);
  bool follow_marker(const ByteSource& source);
  bool follow_open_tile_part(const ByteSource& source);
  bool follow_late_header(const ByteSource& source);
  bool resynchronise(const ByteSource& source);
  bool lose_track();
  bool end_codestream_at(size_t length);
  bool end_at(size_t length);

  State state_ = State::kBoxes;
  size_t at_ = 0;
  std::optional<size_t> codestream_;
  size_t box_end_ = SIZE_MAX;
  bool lacks_header_ = false;  // It is a file, and no header box has come yet.
};

}  // namespace j2kcuda
