#include "formats/j2k/scan.h"

#include <algorithm>

#include "formats/j2k/markers.h"
#include "io/byte_reader.h"

namespace j2kcuda {
namespace {

class Scanner {
 public:
  explicit Scanner(Bytes codestream) : bytes_(codestream) {}

  CodestreamIndex run() {
    if (bytes_.size() < 4 || code_at(0) != kSoc || code_at(2) != kSiz) {
      fail(StatusCode::kInvalid, "not a JPEG 2000 codestream: it does not start with SOC and SIZ");
    }
    size_t at = read_header(2, bytes_.size(), MarkerSegment::kMainHeader);
    has_ppm_ = !packed_pieces_.empty();
    join_packed_pieces();
    ppm_end_ = index_.packed_headers.size();

    while (at + 2 <= bytes_.size() && !index_.has_end_marker) {
      if (code_at(at) == kEoc) {
        index_.has_end_marker = true;
        index_.rest = bytes_.subspan(at + 2);
      } else if (code_at(at) != kSot) {
        note_damage(concat("no tile-part starts at byte ", at, ", where the one before it ends"));
        break;
      } else {
        at = read_tile_part(at);
      }
    }
    sort_by_tile(index_.segments);
    sort_by_tile(index_.tile_parts);
    return std::move(index_);
  }

 private:
  template <class Items>
  static void sort_by_tile(Items& items) {
    const auto by_tile = [](const auto& a, const auto& b) { return a.tile < b.tile; };
    if (!std::ranges::is_sorted(items, by_tile)) std::ranges::stable_sort(items, by_tile);
  }

  [[nodiscard]] uint32_t code_at(size_t at) const { return big_endian_16(&bytes_[at]); }

  void note_damage(std::string what) {
    if (index_.damage.empty()) index_.damage = std::move(what);
  }

  // Reads marker segments up to the SOT or SOD that ends a header, and returns that marker's place.
  size_t read_header(size_t at, size_t end, int tile) {
    const bool is_main = tile == MarkerSegment::kMainHeader;
    const char* name = is_main ? "main header" : "tile-part header";
    for (;;) {
      if (at + 2 > end) fail(StatusCode::kInvalid, "the ", name, " is cut short at byte ", end);
      const uint32_t code = code_at(at);
      if (code == (is_main ? kSot : kSod)) return at;
      if (!is_marker(code) || code == kSoc || code == kSot || code == kSod || code == kEoc) {
        fail(StatusCode::kInvalid, "the ", name, " has ", Hex{code}, " at byte ", at,
             ", where a marker segment should start");
      }
      if (is_bare_marker(code)) {
        at += 2;
        continue;
      }
      const size_t length = at + 4 <= end ? code_at(at + 2) : 2;
      if (length < 2)
        fail(StatusCode::kInvalid, "marker ", Hex{code}, " at byte ", at, " has length ", length);
      if (at + 2 + length > end) fail(StatusCode::kInvalid, "the ", name, " is cut short at byte ", end);
      keep_segment({tile, static_cast<uint16_t>(code), bytes_.subspan(at + 4, length - 2)});
      at += 2 + length;
    }
  }

  void keep_segment(const MarkerSegment& segment) {
    switch (segment.marker) {
      case kSiz:
      case kCap:
      case kCpf:
      case kCod:
      case kCoc:
      case kQcd:
      case kQcc:
      case kRgn:
      case kPoc: index_.segments.push_back(segment); break;
      case kTlm: index_.has_tile_part_lengths = true; break;
      case kPlm:
      case kPlt: index_.has_packet_lengths = true; break;
      case kCom:
        if (!index_.colour) index_.colour = read_colour_comment(segment.body);
        [[fallthrough]];
      case kCrg: index_.remarks.push_back(segment); break;
      case kPpm:
      case kPpt:
        if (segment.body.empty()) fail(StatusCode::kInvalid, "a PPM or PPT marker segment is empty");
        packed_pieces_.push_back(segment.body);
        break;
      default: refuse_foreign_marker(segment.marker);
    }
  }

  // PPM and PPT segments each start with their sequence number.
  void join_packed_pieces() {
    std::ranges::stable_sort(packed_pieces_, {}, [](Bytes piece) { return piece[0]; });
    for (const Bytes piece : packed_pieces_) {
      index_.packed_headers.insert(index_.packed_headers.end(), piece.begin() + 1, piece.end());
    }
    packed_pieces_.clear();
  }

  void attach_packed_headers(TilePart& part) {
    part.has_packed_headers = has_ppm_ || !packed_pieces_.empty();
    if (has_ppm_) {
      const size_t begin = std::min(ppm_at_ + 4, ppm_end_);
      const size_t length = ppm_at_ + 4 <= ppm_end_ ? big_endian_32(&index_.packed_headers[ppm_at_]) : 0;
      ppm_at_ = std::min(begin + length, ppm_end_);
      part.packed_begin = static_cast<uint32_t>(begin);
      part.packed_end = static_cast<uint32_t>(ppm_at_);
      packed_pieces_.clear();
    } else {
      part.packed_begin = static_cast<uint32_t>(index_.packed_headers.size());
      join_packed_pieces();
      part.packed_end = static_cast<uint32_t>(index_.packed_headers.size());
    }
  }

  // A tile-part of length 0 runs to EOC, which packet data cannot hold, or else to the end.
  [[nodiscard]] size_t find_end_marker(size_t from) const {
    constexpr uint8_t kEnd[] = {0xFF, 0xD9};
    for (size_t at = from; at + 2 <= bytes_.size(); ++at) {
      at = static_cast<size_t>(std::find(&bytes_[at], &bytes_.back(), kEnd[0]) - bytes_.data());
      if (at + 2 > bytes_.size()) break;
      if (bytes_[at + 1] == kEnd[1]) return at;
      if (code_at(at) == kSop) at += 5;  // Its sequence number can be any two bytes.
    }
    return bytes_.size();
  }

  // Returns where the next tile-part should start.
  size_t read_tile_part(size_t at) {
    if (at + kSotBytes > bytes_.size()) {
      note_damage(concat("the codestream is cut short in a tile-part header, at byte ", bytes_.size()));
      return bytes_.size();
    }
    TilePart part;
    part.tile = code_at(at + 4);
    part.declared_parts = bytes_[at + 11];
    const size_t length = big_endian_32(&bytes_[at + 6]);
    if (code_at(at + 2) != kSotBytes - 2 || (length != 0 && length < kSotBytes)) {
      note_damage(concat("the SOT marker segment at byte ", at, " has a wrong length"));
      return bytes_.size();
    }
    size_t end = length == 0 ? bytes_.size() : std::min(at + length, bytes_.size());
    if (at + length > bytes_.size()) {
      part.cut = true;
      note_damage(concat("tile ", part.tile, " is cut short by ", at + length - bytes_.size(), " bytes"));
    }

    const size_t kept_segments = index_.segments.size();
    try {
      // Some encoders write an empty tile-part with no SOD.
      const size_t body =
          length == kSotBytes ? end : read_header(at + kSotBytes, end, static_cast<int>(part.tile)) + 2;
      if (length == 0) {
        end = find_end_marker(body);
        part.cut = end == bytes_.size();
      }
      part.body = bytes_.subspan(body, end - body);
    } catch (const Error& error) {
      if (error.code() != StatusCode::kInvalid) throw;
      note_damage(concat("tile ", part.tile, ": ", error.what()));
      index_.segments.resize(kept_segments);
      part.cut = true;
    }
    part.length = end - at;
    attach_packed_headers(part);
    index_.tile_parts.push_back(part);
    return end;
  }

  Bytes bytes_;
  CodestreamIndex index_;
  std::vector<Bytes> packed_pieces_;
  bool has_ppm_ = false;
  size_t ppm_at_ = 0;
  size_t ppm_end_ = 0;
};

}  // namespace

CodestreamIndex scan_codestream(Bytes codestream) { return Scanner(codestream).run(); }

}  // namespace j2kcuda
