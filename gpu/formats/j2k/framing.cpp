#include "formats/j2k/framing.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "formats/j2k/boxes.h"
#include "formats/j2k/markers.h"
#include "io/byte_reader.h"
#include "runtime/limits.h"

namespace j2kcuda {
namespace {

constexpr uint32_t kCodestreamSignature = uint32_t{kSoc} << 16 | kSiz;
constexpr size_t kChunkBytes = 4096;

// Up to N bytes from a source, fewer at its end.
template <size_t N>
class Peek {
 public:
  Peek(const ByteSource& source, size_t at)
      : size_(at < source.size() ? std::min(N, source.size() - at) : 0) {
    if (size_ > 0) source.read(at, {data_.data(), size_});
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] Bytes bytes() const { return {data_.data(), size_}; }
  [[nodiscard]] uint32_t u16(size_t at) const { return big_endian_16(&data_[at]); }
  [[nodiscard]] uint32_t u32(size_t at) const { return big_endian_32(&data_[at]); }

 private:
  std::array<uint8_t, N> data_;
  size_t size_;
};

// SOC and SIZ can occur in packet data by chance, but hardly with a length that fits SIZ.
bool starts_codestream(Bytes bytes) {
  if (bytes.size() < 6 || big_endian_32(bytes.data()) != kCodestreamSignature) return false;
  const uint32_t length = big_endian_16(&bytes[4]);
  return length >= 41 && (length - 38) % 3 == 0;
}

}  // namespace

FrameStart sniff_frame_start(Bytes bytes) {
  if (starts_codestream(bytes)) return FrameStart::kCodestream;
  if (bytes.size() < kSignatureBytes) return FrameStart::kNone;
  const uint32_t type = big_endian_32(&bytes[4]);
  const uint32_t contents = big_endian_32(&bytes[8]);
  if (type == box_type("jP  ") && contents == 0x0D0A870A) return FrameStart::kFile;
  const bool is_box =
      is_codestream_box(type) && (contents == kCodestreamSignature || big_endian_32(bytes.data()) == 1);
  return is_box ? FrameStart::kCodestreamBox : FrameStart::kNone;
}

bool starts_frame(const ByteSource& source, size_t at) {
  return sniff_frame_start(Peek<kSignatureBytes>(source, at).bytes()) != FrameStart::kNone;
}

bool looks_like_box(Bytes bytes) {
  if (bytes.size() < 8) return false;
  const uint32_t length = big_endian_32(bytes.data());
  return (length <= 1 || length >= 8) && std::ranges::all_of(bytes.subspan(4, 4), [](uint8_t letter) {
           return std::isalnum(letter) != 0 || letter == ' ';
         });
}

std::optional<size_t> find_frame_start(const ByteSource& source, size_t from, size_t end) {
  end = std::min(end, source.size());
  if (from < end && starts_frame(source, from)) return from;
  for (; from < end; from += kChunkBytes) {
    const Peek<kChunkBytes + kSignatureBytes> chunk(source, from);
    for (size_t i = 0; i < std::min(kChunkBytes, end - from); ++i) {
      if (sniff_frame_start(chunk.bytes().subspan(i)) != FrameStart::kNone) return from + i;
    }
  }
  return std::nullopt;
}

std::optional<size_t> FrameFollower::follow(const ByteSource& source) {
  for (bool advanced = true; advanced && state_ != State::kDone;) {
    switch (state_) {
      case State::kBoxes: advanced = follow_box(source); break;
      case State::kMarkers: advanced = follow_marker(source); break;
      case State::kOpenTilePart: advanced = follow_open_tile_part(source); break;
      case State::kLateBoxes: advanced = follow_late_box(source); break;
      default: advanced = resynchronise(source);
    }
  }
  if (state_ == State::kDone) return at_;
  if (source.size() > limits::kMaxFrameBytes) return finish(source);
  return std::nullopt;
}

size_t FrameFollower::finish(const ByteSource& source) {
  if (is_between_boxes(source)) return at_;
  // A cut frame's lengths reach over whatever follows it.
  return find_frame_start(source, std::max(codestream_.value_or(0), late_box_) + 1).value_or(source.size());
}

bool FrameFollower::is_own_signature(size_t offset) const {
  if (codestream_) return offset <= *codestream_;
  return state_ == State::kBoxes && offset >= at_ && offset <= at_ + 16;
}

bool FrameFollower::follow_box(const ByteSource& source) {
  const Peek<16> head(source, at_);
  if (head.size() < 16) return false;
  if (at_ == 0 && head.u32(0) == kCodestreamSignature) {
    codestream_ = 0;
    state_ = State::kMarkers;
    return true;
  }
  if (at_ > 0 && sniff_frame_start(head.bytes()) == FrameStart::kFile) return end_at(at_);
  const bool is_long = head.u32(0) == 1;
  const uint64_t length = is_long ? uint64_t{head.u32(8)} << 32 | head.u32(12) : head.u32(0);
  const size_t header = is_long ? 16 : 8;
  const bool has_length = length >= header && length <= limits::kMaxFrameBytes;
  if (is_codestream_box(head.u32(4))) {
    if (has_length) box_end_ = at_ + length;
    codestream_ = at_ += header;
    state_ = State::kMarkers;
    return true;
  }
  if (!has_length) return lose_track();
  if (at_ == 0) is_file_ = lacks_header_ = true;
  if (head.u32(4) == box_type("jp2h") || head.u32(4) == box_type("jpch")) lacks_header_ = false;
  at_ += length;
  return true;
}

bool FrameFollower::follow_marker(const ByteSource& source) {
  if (at_ == box_end_ && at_ <= source.size()) return end_codestream_at(at_);
  const Peek<kSotBytes> head(source, at_);
  if (head.size() < 2) return false;
  const uint32_t code = head.u16(0);
  if (code == kEoc) return end_codestream_at(at_ + 2);
  if (!is_marker(code) || (code == kSoc && at_ != codestream_)) return lose_track();
  if (code == kSoc || code == kSod || is_bare_marker(code)) {
    at_ += 2;
    if (code == kSod) state_ = State::kOpenTilePart;
    return true;
  }
  if (head.size() < (code == kSot ? kSotBytes : 4)) return false;
  // A tile-part of length 0 is walked marker by marker, up to its SOD.
  const size_t length = code == kSot && head.u32(6) != 0 ? head.u32(6) : 2 + head.u16(2);
  if (length < 4 || length > limits::kMaxFrameBytes) return lose_track();
  at_ += length;
  return true;
}

// Such a tile-part ends at EOC, with its box, or where the next frame starts.
bool FrameFollower::follow_open_tile_part(const ByteSource& source) {
  const Peek<kChunkBytes> chunk(source, at_);
  const Bytes bytes = chunk.bytes();
  size_t i = 0;
  for (; i + 2 <= bytes.size() && at_ + i < box_end_; ++i) {
    if (chunk.u16(i) == kEoc) return end_codestream_at(at_ + i + 2);
    if (chunk.u16(i) == kSop) i += 5;
    if (i < bytes.size() && sniff_frame_start(bytes.subspan(i)) != FrameStart::kNone) return end_at(at_ + i);
    // The chunk's last bytes may be the first of a signature: the next chunk starts with them.
    if (i + kSignatureBytes >= kChunkBytes) {
      at_ += i + 1;
      return true;
    }
  }
  if (box_end_ <= source.size()) return end_codestream_at(box_end_);
  return false;
}

// Some writers put a file's header box behind its codestream. The frame then reaches to the end of that.
bool FrameFollower::follow_late_box(const ByteSource& source) {
  if (!lacks_header_ && !keeps_boxes_) return at_ <= source.size() && end_at(at_);
  const Peek<16> head(source, at_);
  if (head.size() < kSignatureBytes) return false;
  if (sniff_frame_start(head.bytes()) != FrameStart::kNone || !looks_like_box(head.bytes()))
    return end_at(at_);
  if (head.u32(0) == 1 && head.size() < 16) return false;
  // A box of length 0 reaches to the end of the file.
  const size_t length = head.u32(0) == 1 && head.u32(8) == 0 ? head.u32(12) : head.u32(0);
  lacks_header_ &= head.u32(4) != box_type("jp2h");
  late_box_ = at_;
  at_ += length >= 8 ? length : limits::kMaxFrameBytes;
  return true;
}

bool FrameFollower::lose_track() {
  at_ = codestream_.value_or(0) + 1;
  state_ = State::kLost;
  return true;
}

// With its lengths wrong, a frame reaches to the start of the next.
bool FrameFollower::resynchronise(const ByteSource& source) {
  if (const auto next = find_frame_start(source, at_)) return end_at(*next);
  at_ = std::max(at_ + kSignatureBytes, source.size()) - kSignatureBytes;
  return false;
}

bool FrameFollower::end_codestream_at(size_t length) {
  end_at(length);
  // A little padding may lie between the codestream's end and its box's.
  constexpr size_t kMostPadding = 64;
  if (is_file_ && length <= box_end_ && box_end_ - length <= kMostPadding &&
      (lacks_header_ || keeps_boxes_)) {
    at_ = box_end_;
    state_ = State::kLateBoxes;
  }
  return true;
}

bool FrameFollower::end_at(size_t length) {
  at_ = length;
  state_ = State::kDone;
  return true;
}

std::vector<Rect> survey_sample(const ByteSource& sample) {
  std::vector<Rect> areas;
  for (std::optional<size_t> at = 0; at && areas.size() < 3;) {
    const SourceRange rest(sample, *at, SIZE_MAX);
    FrameFollower follower;
    const std::optional<size_t> length = starts_frame(rest, 0) ? follower.follow(rest) : std::nullopt;
    const Peek<24> siz(rest, follower.codestream_offset().value_or(SIZE_MAX));
    if (!length || siz.size() < 24) return {};
    areas.push_back({siz.u32(16), siz.u32(20), siz.u32(8), siz.u32(12)});
    at = find_frame_start(sample, *at + *length);
  }
  return areas;
}

bool ends_codestream(const ByteSource& source, size_t end) {
  std::array<uint8_t, 2> marker{};
  if (end < marker.size()) return false;
  source.read(end - marker.size(), marker);
  return big_endian_16(marker.data()) == kEoc;
}

}  // namespace j2kcuda
