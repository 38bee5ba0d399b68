// What a Matroska file says of a video track (RFC 9559). GStreamer's demuxer keeps it back for JPEG 2000.
#pragma once

#include <optional>

#include "io/byte_source.h"
#include "tables/picture.h"

namespace j2kcuda::matroska {

struct VideoLabels {
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t display_width = 0;  // Only the ratio of these two counts.
  uint64_t display_height = 0;
  bool is_interlaced = false;
  bool shows_bottom_field_first = false;
  std::optional<Signal> signal;
  uint64_t content_light = 0;  // In cd/m2.
  uint64_t frame_average_light = 0;
};

// Nothing if it is no such file, or has no such track before its first frame. Passes on what the source
// throws.
std::optional<VideoLabels> read_video_labels(const ByteSource& file, uint64_t track_number);

}  // namespace j2kcuda::matroska
