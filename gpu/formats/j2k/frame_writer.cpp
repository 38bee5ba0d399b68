#include "formats/j2k/frame_writer.h"

#include <algorithm>
#include <utility>

#include "formats/j2k/markers.h"
#include "io/byte_writer.h"
#include "runtime/host_copy.h"
#include "runtime/limits.h"

namespace j2kcuda {
namespace {

// The length of a segment of at most this many bytes never begins with 0xFF.
constexpr size_t kMostSegmentBytes = 60000;
constexpr size_t kTlmEntryBytes = 6;
constexpr int kMostSlack = 1024;

bool holds_end_marker(Bytes bytes) {
  return std::ranges::adjacent_find(bytes, [](uint8_t a, uint8_t b) { return (a << 8 | b) == kEoc; }) !=
         bytes.end();
}

}  // namespace

void divide_tile(const Layout& layout, size_t tile, TileDivision division, std::vector<PacketRange>& parts) {
  const auto key_of = [&](uint32_t packet) {
    const Precinct& precinct = layout.precincts[layout.packets[packet].precinct];
    return division == TileDivision::kByComponent ? precinct.component : precinct.resolution;
  };
  const uint32_t begin = layout.tiles[tile].first_packet;
  const size_t first = parts.size();
  parts.push_back({begin, begin, static_cast<uint16_t>(tile), 0});
  for (uint32_t p = begin; p < begin + layout.tiles[tile].packets; parts.back().end_packet = ++p) {
    if (division != TileDivision::kNone && p != begin && key_of(p) != key_of(p - 1))
      parts.push_back({p, p, static_cast<uint16_t>(tile), static_cast<uint8_t>(parts.size() - first)});
  }
  for (PacketRange& part : std::span(parts).subspan(first))
    part.count = static_cast<uint8_t>(parts.size() - first);
}

CodestreamForm::CodestreamForm(const CodestreamParameters& chosen, Container wrapping, uint64_t max_pixels)
    : parameters(chosen), container(wrapping), main_header(write_main_header(chosen)) {
  if (container == Container::kFile) file_boxes = write_file_boxes(parameters);
  // The geometry is read back from the header, so the two cannot disagree.
  std::vector<uint8_t> header = main_header;
  ByteWriter(header).u16(kSot);
  layout = build_layout(scan_codestream(header).segments, max_pixels);
  for (size_t tile = 0; tile < layout.tiles.size(); ++tile)
    divide_tile(layout, tile,
                parameters.part_per_component ? TileDivision::kByComponent : TileDivision::kNone, parts);
}

FrameOutline CodestreamForm::outline() const {
  return {.layout = &layout,
          .parts = parts,
          .main_header = main_header,
          .leading_boxes = file_boxes,
          .has_box = container != Container::kCodestream,
          .tlm = parameters.tlm,
          .plt = parameters.plt,
          .sop = parameters.sop,
          .eph = parameters.eph,
          .parted_components = parameters.part_per_component ? parameters.canvas.components.size() : 0};
}

void FrameWriter::prepare(const FrameOutline& outline, CodedBlocks blocks) {
  outline_ = outline;
  for (int slack = 0; slack <= kMostSlack; slack += 1 + slack / 2) {
    packets_.write(*outline.layout, blocks, slack);
    if (write_lengths()) return;
  }
  fail(StatusCode::kUnsupported,
       "a length field cannot be kept from holding FF D9; change the tile or precinct size");
}

// SOP is optional before each packet, so it is left out where its number, or that and the header's first
// byte, could read as EOC.
std::optional<uint16_t> FrameWriter::sequence_number(const PacketRange& part, uint32_t packet) const {
  const auto number = static_cast<uint16_t>(packet - outline_.layout->tiles[part.tile].first_packet);
  return outline_.sop && number != kEoc && number % 256 != 0xFF ? std::optional(number) : std::nullopt;
}

uint32_t FrameWriter::packet_length(const PacketRange& part, uint32_t packet) const {
  const PacketWriter::Written& own = packets_.packets[packet];
  return (sequence_number(part, packet) ? 6 : 0) + own.header_end -
         (packet > 0 ? packets_.packets[packet - 1].header_end : 0) + (outline_.eph ? 2 : 0) + own.body_bytes;
}

// Returns whether its lengths are free of FF D9.
bool FrameWriter::write_part_header(const PacketRange& part) {
  packet_lengths_.clear();
  ByteWriter lengths(packet_lengths_);
  size_t size = kSotBytes + 2;
  for (uint32_t p = part.first_packet; p < part.end_packet; ++p) size += packet_length(part, p);
  for (uint32_t p = part.first_packet, index = 0; outline_.plt && p < part.end_packet; ++index) {
    if (index > 255) fail(StatusCode::kUnsupported, "a tile has too many packets for PLT");
    lengths.segment(kPlt, [&] {
      lengths.u8(index);
      for (const size_t start = packet_lengths_.size();
           p < part.end_packet && packet_lengths_.size() < start + kMostSegmentBytes; ++p) {
        const uint32_t length = packet_length(part, p);
        for (int shift = (width_of(length) - 1) / 7 * 7; shift >= 0; shift -= 7)
          lengths.u8((length >> shift & 127) | (shift > 0 ? 128 : 0));
      }
    });
  }
  const Bytes segments =
      part.index == 0 && !outline_.tile_headers.empty() ? outline_.tile_headers[part.tile] : Bytes();
  size += segments.size() + packet_lengths_.size();
  ByteWriter out(part_headers_);
  out.segment(kSot, [&] { out.u16(part.tile).u32(size).u8(part.index).u8(part.count); });
  const bool is_clean =
      !holds_end_marker(Bytes(part_headers_).last(kSotBytes)) && !holds_end_marker(packet_lengths_);
  part_headers_.insert(part_headers_.end(), segments.begin(), segments.end());
  part_headers_.insert(part_headers_.end(), packet_lengths_.begin(), packet_lengths_.end());
  out.u16(kSod);
  part_header_ends_.push_back(part_headers_.size());
  part_sizes_.push_back(size);
  return is_clean;
}

// Returns whether they are all free of FF D9.
bool FrameWriter::write_lengths() {
  for (std::vector<uint8_t>* bytes : {&box_header_, &tile_part_lengths_, &part_headers_}) bytes->clear();
  part_header_ends_.clear();
  part_sizes_.clear();
  component_sizes_ = {};
  size_ = outline_.main_header.size() + 2;
  bool is_clean = true;
  for (const PacketRange& part : outline_.parts) {
    is_clean &= write_part_header(part);
    size_ += part_sizes_.back();
    if (outline_.parted_components > 0)
      component_sizes_[std::min<size_t>(part.index, outline_.parted_components)] += part_sizes_.back();
  }
  // A tile number of one byte must not reach 0xD9, since a length that ends in 0xFF may precede it.
  const bool has_short_numbers = outline_.layout->tiles.size() <= 128;
  ByteWriter lengths(tile_part_lengths_);
  for (size_t i = 0, index = 0; outline_.tlm && i < outline_.parts.size(); ++index) {
    lengths.segment(kTlm, [&] {
      lengths.u8(index).u8(has_short_numbers ? 0x50 : 0x60);
      for (const size_t end = std::min(outline_.parts.size(), i + kMostSegmentBytes / kTlmEntryBytes);
           i < end; ++i) {
        (has_short_numbers ? lengths.u8(outline_.parts[i].tile) : lengths.u16(outline_.parts[i].tile))
            .u32(part_sizes_[i]);
      }
    });
  }
  size_ += tile_part_lengths_.size();
  if (outline_.has_box) ByteWriter(box_header_).u32(size_ + 8).text("jp2c");
  size_ += outline_.leading_boxes.size() + box_header_.size() + outline_.trailing_boxes.size();
  if (size_ > limits::kMaxFrameBytes)
    fail(StatusCode::kTooLarge, "the frame would have more than ", limits::kMaxFrameBytes, " bytes");
  return is_clean && !holds_end_marker(box_header_) && !holds_end_marker(tile_part_lengths_);
}

// If the bodies lie in order, and there is room before them for all else, none is overwritten unread.
uint8_t* FrameWriter::place_within(uint8_t* begin) const {
  const uint8_t* end = begin;
  size_t others = size_;
  for (const Bytes run : packets_.runs) {
    if (run.data() < end) return nullptr;
    end = run.data() + run.size();
    others -= run.size();
  }
  if (packets_.runs.empty()) return nullptr;
  const auto room = static_cast<size_t>(packets_.runs.front().data() - begin);
  return others <= room ? begin + (room - others) : nullptr;
}

void FrameWriter::copy_to(uint8_t* out, const CopyBody& copy_body) const {
  const auto put = [&](Bytes bytes) {
    copy_for_host(bytes, out);
    out += bytes.size();
  };
  const auto put_words = [&](std::initializer_list<uint32_t> words) {
    for (const uint32_t word : words)
      put(std::array{static_cast<uint8_t>(word >> 8), static_cast<uint8_t>(word)});
  };
  for (const Bytes bytes :
       {outline_.leading_boxes, Bytes(box_header_), outline_.main_header, Bytes(tile_part_lengths_)})
    put(bytes);
  size_t part_header = 0;
  PacketWriter::Written last{};
  for (size_t i = 0; i < outline_.parts.size(); part_header = part_header_ends_[i++]) {
    const PacketRange& part = outline_.parts[i];
    put(Bytes(part_headers_).first(part_header_ends_[i]).subspan(part_header));
    for (uint32_t p = part.first_packet; p < part.end_packet; last = packets_.packets[p++]) {
      if (const auto number = sequence_number(part, p)) put_words({kSop, 4, *number});
      put(Bytes(packets_.headers).first(packets_.packets[p].header_end).subspan(last.header_end));
      if (outline_.eph) put_words({kEph});
      for (const Bytes run :
           std::span(packets_.runs).first(packets_.packets[p].runs_end).subspan(last.runs_end))
        copy_body ? copy_body(run, std::exchange(out, out + run.size())) : put(run);
    }
  }
  put_words({kEoc});
  put(outline_.trailing_boxes);
}

}  // namespace j2kcuda
