// Finds where frames start and end in a run of bytes, by following box, marker and tile-part lengths.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "io/byte_source.h"
#include "tables/picture.h"

namespace j2kcuda {

enum class FrameStart { kNone, kCodestream, kCodestreamBox, kFile };

// The most bytes that sniff_frame_start looks at.
constexpr size_t kSignatureBytes = 12;

FrameStart sniff_frame_start(Bytes bytes);

bool starts_frame(const ByteSource& source, size_t at);

// Whether the bytes start with a length and a type that could be a box's.
bool looks_like_box(Bytes bytes);

// The first frame that starts at or after `from` and before `end`.
std::optional<size_t> find_frame_start(const ByteSource& source, size_t from, size_t end = SIZE_MAX);

// Follows the frame at the start of a growing source. It goes on where it stopped, and does not
// look at the packet data unless a length is absent or wrong.
class FrameFollower {
 public:
  // With `keeps_boxes` a file reaches over the boxes behind its codestream, and so ends only where something
  // else starts.
  explicit FrameFollower(bool keeps_boxes = false) : keeps_boxes_(keeps_boxes) {}

  // The frame's length, once the source holds all of it.
  std::optional<size_t> follow(const ByteSource& source);

  // The frame's length when nothing more of it will come.
  size_t finish(const ByteSource& source);

  // Whether a signature at this offset could be the frame's own box or codestream.
  [[nodiscard]] bool is_own_signature(size_t offset) const;

  // Whether the source holds a whole file, to which further boxes could yet be added.
  [[nodiscard]] bool is_between_boxes(const ByteSource& source) const {
    return state_ == State::kLateBoxes && !lacks_header_ && at_ <= source.size();
  }

  [[nodiscard]] std::optional<size_t> codestream_offset() const { return codestream_; }

 private:
  enum class State { kBoxes, kMarkers, kOpenTilePart, kLateBoxes, kLost, kDone };

  bool follow_box(const ByteSource& source);
  bool follow_marker(const ByteSource& source);
  bool follow_open_tile_part(const ByteSource& source);
  bool follow_late_box(const ByteSource& source);
  bool resynchronise(const ByteSource& source);
  bool lose_track();
  bool end_codestream_at(size_t length);
  bool end_at(size_t length);

  bool keeps_boxes_;
  State state_ = State::kBoxes;
  size_t at_ = 0;
  std::optional<size_t> codestream_;
  size_t box_end_ = SIZE_MAX;
  size_t late_box_ = 0;  // The start of the last box behind the codestream.
  bool is_file_ = false;
  bool lacks_header_ = false;  // It is a file, and no header box has come yet.
};

// The picture areas of the frames that a container has put in one sample, up to three of them. It is empty if
// one cannot be read.
std::vector<Rect> survey_sample(const ByteSource& sample);

// Whether the bytes before `end` are the marker that ends a codestream.
bool ends_codestream(const ByteSource& source, size_t end);

}  // namespace j2kcuda
