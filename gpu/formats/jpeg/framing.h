// Finds where JPEG frames start and end in a run of bytes (T.81 B.1).
#pragma once

#include "formats/j2k/framing.h"

namespace j2kcuda {

// The first SOI that another marker follows.
std::optional<size_t> find_jpeg_start(const ByteSource& source);

// Follows the frame at the start of a growing source, and goes on where it stopped. It steps over marker
// segments by their lengths, since Exif holds a thumbnail with an end marker of its own.
class JpegFollower {
 public:
  // The frame's length, once the source holds its end or the next frame's start.
  std::optional<size_t> follow(const ByteSource& source);

  // How many pictures behind it, such as previews and gain maps, belong to its file (CIPA DC-007).
  [[nodiscard]] uint32_t attachments() const { return attachments_; }

 private:
  uint32_t attachments_ = 0;
  size_t at_ = 2;
};

}  // namespace j2kcuda
