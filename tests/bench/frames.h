// Reads a workload's frames, for the programs that encode or transcode them.
#pragma once

#include <j2kcuda/transcoder.h>

#include "bench/measuring.h"
#include "codestream/header.h"
#include "support/jpeg.h"

namespace j2kcuda::bench {

// By libjpeg, each plane at its own size, or by OpenJPEG.
inline Image picture_of(Bytes frame) {
  return is_jpeg(frame) ? test::image_of(decode_jpeg_planes(frame)) : test::oracle_decode(frame);
}

// The pictures that a workload's frames hold, and how those are coded; for JPEG, how we would code them.
struct Pictures {
  explicit Pictures(const std::filesystem::path& folder) {
    for (const Blob& frame : read_frames(folder)) {
      const Compressed jpeg{frame};
      layout = HeaderReader()
                   .read(is_jpeg(frame)
                             ? Transcoder({.backend = Backend::kCpu}).transcode({&jpeg, 1}).front().bytes
                             : frame)
                   .layout;
      images.push_back(picture_of(frame));
    }
  }

  [[nodiscard]] bool is_ycbcr() const { return layout->size.canvas.components[1].dx == 2; }

  std::vector<Image> images;
  std::shared_ptr<const Layout> layout;
};

}  // namespace j2kcuda::bench
