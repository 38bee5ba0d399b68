// Rebuilds codestreams from RTP packets that come in order, though perhaps not all of them.
#pragma once

#include <vector>

#include "formats/rtp/payload.h"

namespace j2kcuda::rtp {

struct Packet {
  uint16_t sequence = 0;
  uint32_t timestamp = 0;
  bool has_marker = false;
  Bytes payload;
  uint64_t time = 0;  // The caller's own, which is passed on.
};

struct Codestream {
  std::vector<uint8_t> bytes;
  Part part = Part::kFrame;
  uint32_t timestamp = 0;
  uint64_t time = 0;  // Of its first packet.
  std::optional<Signal> signal;
  bool repeats_blocks = false;
  bool is_damaged = false;
  bool follows_loss = false;  // Something is missing between the start of the one before and its own.
};

// RFC 5371 says where each packet's bytes belong, so a hole is filled with zeros and the rest keeps its
// place. RFC 9828 does not, so there a codestream ends at its first hole. One without its start is dropped.
class Reassembly {
 public:
  static constexpr size_t kMostBytes = size_t{1} << 27;
  using Emit = std::function<void(Codestream)>;

  explicit Reassembly(Format format) : format_(format) {}

  void add(const Packet& packet, const Emit& emit);
  void finish(const Emit& emit);

 private:
  bool is_next(const Packet& packet, const Payload& payload);
  [[nodiscard]] size_t place_of(const Payload& payload) const;

  Format format_;
  std::optional<Codestream> open_;
  std::optional<uint32_t> sequence_;
  size_t last_size_ = 0;
  size_t zeros_ = 0;  // That fill the holes of the open one.
  bool has_lost_ = false;
};

}  // namespace j2kcuda::rtp
