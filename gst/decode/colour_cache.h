// Describes the colours of a stream's frames. That takes a tenth of the streaming thread's time for a small
// frame, so the last description is used again while all that it rests on stays the same.
#pragma once

#include "formats/j2k/colour/colour_description.h"
#include "io/byte_writer.h"

namespace j2kcuda::gst {

class ColourCache {
 public:
  // Throws as describe_colour does.
  const Colour& describe(const Header& header, const ColourHint& hint) {
    remarks_.clear();
    for (const MarkerSegment& remark : header.index.remarks)
      ByteWriter(remarks_).u16(remark.marker).u16(remark.body.size()).bytes(remark.body);
    const bool is_bare = header.boxes.leading.empty() && header.boxes.trailing.empty();
    if (is_bare && header.layout == last_layout_ && hint == last_hint_ && remarks_ == last_remarks_)
      return colour_;
    colour_ = describe_colour(header, hint);
    last_layout_ = is_bare ? header.layout : nullptr;
    last_hint_ = hint;
    last_remarks_.swap(remarks_);
    return colour_;
  }

 private:
  std::vector<uint8_t> remarks_;  // Kept for its memory.
  std::shared_ptr<const Layout> last_layout_;
  ColourHint last_hint_;
  std::vector<uint8_t> last_remarks_;
  Colour colour_;
};

}  // namespace j2kcuda::gst
