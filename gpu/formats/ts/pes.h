// The PES packets in which frames and sound travel (H.222.0 2.4.3.6), and how they are put together.
#pragma once

#include <functional>

#include "formats/ts/packet.h"
#include "formats/ts/timeline.h"

namespace j2kcuda::ts {

struct PesHeader {
  size_t size = 0;
  size_t packet_size = 0;  // With the header; 0 if it is not stated.
  std::optional<Ticks> pts;
};

// Nothing unless the bytes start with a whole one.
std::optional<PesHeader> read_pes_header(Bytes bytes);

// Of private stream 1. Video's length is left open, which a payload size of 0 does.
std::vector<uint8_t> write_pes_header(Ticks pts, size_t payload_size);

struct Unit {
  std::vector<uint8_t> bytes;  // The whole PES packet, or what came of it before the first loss.
  PesHeader header;
  bool is_cut = false;
  bool follows_loss = false;
  std::optional<ClockMark> clock;  // As it stood when the unit began.

  [[nodiscard]] Bytes payload() const { return Bytes(bytes).subspan(header.size); }
};

// For the packets of one PID.
class UnitAssembler {
 public:
  static constexpr size_t kMostBytes = size_t{1} << 27;
  using Emit = std::function<void(Unit)>;

  void add(const Packet& packet, const std::optional<ClockMark>& clock, const Emit& emit);
  void finish(const Emit& emit);

 private:
  bool is_whole();

  std::optional<Unit> unit_;
  std::optional<uint8_t> counter_;
  std::vector<uint8_t> last_payload_;
  size_t last_size_ = 0;
  int looks_ = 0;  // At whether this unit is whole.
  bool has_lost_ = false;
};

}  // namespace j2kcuda::ts
