// Reads a workload's frames, for the programs that encode them.
#pragma once

#include "bench/measuring.h"
#include "codestream/header.h"

namespace j2kcuda::bench {

// The pictures that a workload's codestreams hold, and how those are coded.
struct Pictures {
  explicit Pictures(const std::filesystem::path& folder) {
    for (const Blob& frame : read_frames(folder)) {
      layout = HeaderReader().read(frame).layout;
      images.push_back(test::oracle_decode(frame));
    }
  }

  [[nodiscard]] bool is_ycbcr() const { return layout->size.canvas.components[1].dx == 2; }

  std::vector<Image> images;
  std::shared_ptr<const Layout> layout;
};

}  // namespace j2kcuda::bench
