#include "formats/matroska/video_labels.h"

#include <array>
#include <bit>
#include <vector>

#include "io/byte_reader.h"

namespace j2kcuda::matroska {
namespace {

enum Id : uint64_t {
  kSegment = 0x18538067,
  kTracks = 0x1654AE6B,
  kTrackEntry = 0xAE,
  kTrackNumber = 0xD7,
  kVideo = 0xE0,
  kInterlaced = 0x9A,
  kFieldOrder = 0x9D,
  kWidth = 0xB0,
  kHeight = 0xBA,
  kDisplayWidth = 0x54B0,
  kDisplayHeight = 0x54BA,
  kColour = 0x55B0,
  kMatrix = 0x55B1,
  kRange = 0x55B9,
  kTransfer = 0x55BA,
  kPrimaries = 0x55BB,
  kContentLight = 0x55BC,
  kFrameAverageLight = 0x55BD,
};

// An element's contents.
class Node {
 public:
  Node(const ByteSource& file, uint64_t begin, uint64_t end) : file_(&file), begin_(begin), end_(end) {}

  // Only the first few hundred are looked at, since frames follow the headers.
  [[nodiscard]] std::vector<Node> all(Id id) const {
    constexpr int kMostElements = 256;
    std::vector<Node> found;
    uint64_t at = begin_;
    for (int count = 0; count < kMostElements && at < end_; ++count) {
      const uint64_t name = take_number(at);
      const uint64_t marked_size = take_number(at);
      if (name == 0 || marked_size == 0) break;
      const uint64_t end = std::min(at + (marked_size ^ std::bit_floor(marked_size)), end_);
      if (name == id) found.emplace_back(*file_, at, end);
      at = end;
    }
    return found;
  }

  // An empty one if there is none.
  [[nodiscard]] Node operator[](Id id) const {
    const std::vector<Node> found = all(id);
    return found.empty() ? Node(*file_, 0, 0) : found.front();
  }

  [[nodiscard]] bool empty() const { return begin_ == end_; }

  [[nodiscard]] uint64_t value_or(uint64_t absent) const {
    return empty() || end_ - begin_ > 8 ? absent : read(begin_, end_ - begin_);
  }

 private:
  [[nodiscard]] uint64_t read(uint64_t at, size_t count) const {
    std::array<uint8_t, 8> bytes{};
    file_->read(at, std::span(bytes).first(count));
    return number_of(Bytes(bytes).first(count));
  }

  // With the bit that marks its length. 0 if there is none.
  uint64_t take_number(uint64_t& at) const {
    const size_t count = at < end_ ? 1 + std::countl_zero(static_cast<uint8_t>(read(at, 1))) : 9;
    if (count > std::min<uint64_t>(8, end_ - at)) return 0;
    at += count;
    return read(at - count, count);
  }

  const ByteSource* file_;
  uint64_t begin_;
  uint64_t end_;
};

}  // namespace

std::optional<VideoLabels> read_video_labels(const ByteSource& file, uint64_t track_number) {
  for (const Node& track : Node(file, 0, file.size())[kSegment][kTracks].all(kTrackEntry)) {
    if (track[kTrackNumber].value_or(0) != track_number) continue;
    const Node video = track[kVideo];
    const Node colour = video[kColour];
    const uint64_t order = video[kFieldOrder].value_or(0);
    VideoLabels labels{video[kWidth].value_or(0), video[kHeight].value_or(0)};
    labels.display_width = video[kDisplayWidth].value_or(labels.width);
    labels.display_height = video[kDisplayHeight].value_or(labels.height);
    labels.is_interlaced = video[kInterlaced].value_or(0) == 1;
    labels.shows_bottom_field_first = order == 6 || order == 14;
    labels.content_light = colour[kContentLight].value_or(0);
    labels.frame_average_light = colour[kFrameAverageLight].value_or(0);
    const auto code = [&](Id id) { return static_cast<uint8_t>(colour[id].value_or(Signal::kUnspecified)); };
    const uint64_t range = colour[kRange].value_or(0);
    const Signal signal{code(kPrimaries), code(kTransfer), code(kMatrix),
                        range == 2 || (range != 1 && code(kMatrix) == Signal::kMatrixRgb)};
    if (signal.matrix != Signal::kUnspecified || signal.transfer != Signal::kUnspecified || range == 2)
      labels.signal = signal;
    return labels;
  }
  return std::nullopt;
}

}  // namespace j2kcuda::matroska
