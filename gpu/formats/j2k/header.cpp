#include "formats/j2k/header.h"

#include <algorithm>

#include "formats/j2k/framing.h"
#include "runtime/error.h"

namespace j2kcuda {
namespace {

constexpr size_t kCachedLayouts = 8;

template <class T>
void append_value(std::vector<uint8_t>& key, T value) {
  for (size_t byte = 0; byte < sizeof value; ++byte) key.push_back(static_cast<uint8_t>(value >> (8 * byte)));
}

}  // namespace

bool has_more_codestreams(const Header& header) {
  // The next one's start may be damaged.
  const MemorySource rest(header.index.rest);
  if (find_frame_start(rest, 0) ||
      (header.index.damage.empty() && rest.size() >= kSignatureBytes && ends_codestream(rest, rest.size())))
    return true;
  for (ByteReader in(whole_boxes(header.boxes.trailing), "file"); in.remaining() > 0;) {
    if (const uint32_t type = take_box(in).type; is_codestream_box(type) || type == box_type("ftbl"))
      return true;
  }
  return find_frame_start(
             MemorySource(header.boxes.trailing.subspan(whole_boxes(header.boxes.trailing).size())), 0)
      .has_value();
}

Header HeaderReader::read(Bytes frame, uint64_t max_pixels) {
  if (frame.size() > limits::kMaxFrameBytes) {
    fail(StatusCode::kTooLarge, "the frame has ", frame.size(), " bytes; at most ", limits::kMaxFrameBytes,
         " are supported");
  }
  Header header;
  header.boxes = read_boxes(frame);
  header.index = scan_codestream(header.boxes.codestream);

  key_.clear();
  append_value(key_, max_pixels);
  for (const MarkerSegment& segment : header.index.segments) {
    append_value(key_, segment.tile);
    append_value(key_, segment.marker);
    append_value(key_, static_cast<uint16_t>(segment.body.size()));
    key_.insert(key_.end(), segment.body.begin(), segment.body.end());
  }
  auto found = std::ranges::find(cache_, key_, &Cached::key);
  if (found == cache_.end()) {
    Cached fresh{key_, std::make_shared<Layout>(build_layout(header.index.segments, max_pixels))};
    std::erase_if(
        cache_, [](const Cached& old) { return old.layout->planning_bytes() > limits::kKeptPlanningBytes; });
    if (cache_.size() == kCachedLayouts) cache_.pop_back();
    found = cache_.insert(cache_.end(), std::move(fresh));
  }
  std::rotate(cache_.begin(), found, found + 1);
  header.layout = cache_.front().layout;
  return header;
}

}  // namespace j2kcuda
