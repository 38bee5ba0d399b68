// Everything about a frame that is known without reading its packets.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "formats/j2k/boxes.h"
#include "formats/j2k/layout.h"
#include "formats/j2k/scan.h"
#include "runtime/limits.h"

namespace j2kcuda {

// Points into the frame's bytes, which must outlive it.
struct Header {
  FileBoxes boxes;
  CodestreamIndex index;
  std::shared_ptr<const Layout> layout;
};

// Whether other codestreams follow the one that the header describes, as in a file of frames or of two
// fields.
bool has_more_codestreams(const Header& header);
constexpr const char* kMoreCodestreams =
    "it holds more than one codestream; use a pipeline with j2kframeparse, which takes them all";

// Reads the frames of one stream, and keeps the layouts of the last few kinds that it saw.
class HeaderReader {
 public:
  // Throws for a frame that cannot be decoded at all.
  Header read(Bytes frame, uint64_t max_pixels = limits::kDefaultMaxPixels);

 private:
  struct Cached {
    std::vector<uint8_t> key;
    std::shared_ptr<const Layout> layout;
  };

  std::vector<Cached> cache_;  // Most recently used first.
  std::vector<uint8_t> key_;
};

}  // namespace j2kcuda
