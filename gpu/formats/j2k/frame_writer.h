// Puts a frame together: its boxes and headers, its tile-parts and their packets.
#pragma once

#include <j2kcuda/encode_settings.h>

#include <array>
#include <functional>
#include <vector>

#include "formats/j2k/header_writer.h"
#include "formats/j2k/packets/packet_writer.h"

namespace j2kcuda {

// The packets that one tile-part holds.
struct PacketRange {
  uint32_t first_packet;
  uint32_t end_packet;
  uint16_t tile;
  uint8_t index;
  uint8_t count;
};

enum class TileDivision { kNone, kByComponent, kByResolution };

// Appends a tile's parts, each a run of packets that have the same component or resolution.
void divide_tile(const Layout& layout, size_t tile, TileDivision division, std::vector<PacketRange>& parts);

// All that a frame has besides its blocks. It owns nothing.
struct FrameOutline {
  const Layout* layout = nullptr;
  std::span<const PacketRange> parts;
  Bytes main_header;
  std::span<const std::vector<uint8_t>> tile_headers;  // None, or each tile's marker segments.
  Bytes leading_boxes;
  Bytes trailing_boxes;
  bool has_box = false;  // Around the codestream.
  bool tlm = false;
  bool plt = false;
  bool sop = false;
  bool eph = false;
  size_t parted_components = 0;  // How many take turns in the tile-parts, if their sizes are wanted.
};

// What all frames of a stream share.
struct CodestreamForm {
  CodestreamForm() = default;
  CodestreamForm(const CodestreamParameters& chosen, Container wrapping, uint64_t max_pixels);

  [[nodiscard]] FrameOutline outline() const;

  CodestreamParameters parameters;
  Container container = Container::kCodestream;
  std::vector<uint8_t> file_boxes;
  std::vector<uint8_t> main_header;
  Layout layout;
  std::vector<PacketRange> parts;
};

// Reused from frame to frame. Its pieces point into the outline's memory and the blocks' bodies.
class FrameWriter {
 public:
  // No length field comes out holding the bytes FF D9, at which GStreamer's parser would cut the frame.
  void prepare(const FrameOutline& outline, CodedBlocks blocks);

  // The bodies go through `copy_body` if there is one, and may then lie in device memory.
  using CopyBody = std::function<void(Bytes from, uint8_t* to)>;
  void copy_to(uint8_t* out, const CopyBody& copy_body = nullptr) const;

  // Where it can be copied to within the memory that holds the bodies and starts at `begin`; or null.
  [[nodiscard]] uint8_t* place_within(uint8_t* begin) const;

  [[nodiscard]] size_t size() const { return size_; }
  // The bytes of each component's tile-part, if it has its own. The 4K tile-parts of cinema count as a
  // fourth.
  [[nodiscard]] const std::array<size_t, kCappedComponents>& component_sizes() const {
    return component_sizes_;
  }

 private:
  bool write_lengths();
  bool write_part_header(const PacketRange& part);
  [[nodiscard]] uint32_t packet_length(const PacketRange& part, uint32_t packet) const;
  [[nodiscard]] std::optional<uint16_t> sequence_number(const PacketRange& part, uint32_t packet) const;

  FrameOutline outline_;
  PacketWriter packets_;
  std::vector<uint8_t> box_header_;
  std::vector<uint8_t> tile_part_lengths_;  // TLM.
  std::vector<uint8_t> part_headers_;
  std::vector<uint8_t> packet_lengths_;
  std::vector<size_t> part_header_ends_;
  std::vector<size_t> part_sizes_;
  size_t size_ = 0;
  std::array<size_t, kCappedComponents> component_sizes_{};
};

}  // namespace j2kcuda
