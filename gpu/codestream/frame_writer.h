// Puts a frame together: its boxes and headers, its tile-parts and their packets.
#pragma once

#include <j2kcuda/encode_settings.h>

#include <array>
#include <functional>
#include <vector>

#include "codestream/header_writer.h"
#include "codestream/packet_writer.h"
#include "runtime/host_copy.h"

namespace j2kcuda {

// What all frames of a stream share.
struct StreamForm {
  StreamForm(const StreamParameters& chosen, Container wrapping, uint64_t max_pixels);

  struct Part {
    uint32_t first_packet;
    uint32_t end_packet;
    uint16_t tile;
    uint8_t index;
    uint8_t count;
  };

  StreamParameters parameters;
  Container container;
  std::vector<uint8_t> file_boxes;
  std::vector<uint8_t> main_header;
  Layout layout;
  std::vector<Part> parts;
};

// Reused from frame to frame. Its pieces point into the form and the blocks' bodies.
class FrameWriter {
 public:
  // No length field comes out holding the bytes FF D9, at which GStreamer's parser would cut the frame.
  void prepare(const StreamForm& form, CodedBlocks blocks);

  // The bodies go through `copy_body`, and may then lie in device memory.
  using CopyBody = std::function<void(Bytes from, uint8_t* to)>;
  void copy_to(uint8_t* out, const CopyBody& copy_body = copy_for_host) const;

  [[nodiscard]] size_t size() const { return size_; }
  // The bytes of each component's tile-parts, if it has its own.
  [[nodiscard]] const std::array<size_t, kMaxEncodedComponents>& component_sizes() const {
    return component_sizes_;
  }

 private:
  bool write_lengths();
  void write_part_header(const StreamForm::Part& part);
  [[nodiscard]] uint32_t packet_length(const StreamForm::Part& part, uint32_t packet) const;
  [[nodiscard]] std::optional<uint16_t> sequence_number(const StreamForm::Part& part, uint32_t packet) const;

  const StreamForm* form_ = nullptr;
  PacketWriter packets_;
  std::vector<uint8_t> box_header_;
  std::vector<uint8_t> tile_part_lengths_;  // TLM.
  std::vector<uint8_t> part_headers_;
  std::vector<uint8_t> packet_lengths_;
  std::vector<size_t> part_header_ends_;
  std::vector<size_t> part_sizes_;
  size_t size_ = 0;
  std::array<size_t, kMaxEncodedComponents> component_sizes_{};
};

}  // namespace j2kcuda
