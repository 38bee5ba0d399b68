// The 188-byte packets of a transport stream (H.222.0 2.4.3).
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "tables/picture.h"

namespace j2kcuda::ts {

constexpr size_t kPacketBytes = 188;
constexpr size_t kPayloadBytes = 184;
constexpr uint8_t kSyncByte = 0x47;
constexpr uint16_t kNullPid = 0x1FFF;

// Times count the 27 MHz of the programme's clock. On the wire they wrap after 26.5 hours.
using Ticks = int64_t;
constexpr Ticks kMillisecond = 27'000;
constexpr Ticks kSecond = 1000 * kMillisecond;
constexpr Ticks kTicksPerStamp = 300;
constexpr Ticks kClockPeriod = kTicksPerStamp << 33;

constexpr Ticks wrapped(Ticks time) { return (time % kClockPeriod + kClockPeriod) % kClockPeriod; }

// The shorter way round the clock, which may be backwards.
constexpr Ticks ticks_between(Ticks from, Ticks to) {
  return wrapped(to - from + kClockPeriod / 2) - kClockPeriod / 2;
}

template <class Pieces>
size_t total_size(const Pieces& pieces) {
  size_t size = 0;
  for (const Bytes piece : pieces) size += piece.size();
  return size;
}

struct Packet {
  uint16_t pid = kNullPid;
  uint8_t counter = 0;
  bool starts_unit = false;
  bool is_discontinuous = false;  // The sender says that its clock or counter jumps here.
  std::optional<Ticks> pcr;
  Bytes payload;
};

// Nothing for a packet that is malformed, scrambled or marked as damaged, which then counts as lost.
std::optional<Packet> read_packet(Bytes bytes);

// Fills all of `out`. The payload must fit, and a packet with a PCR must leave 8 bytes for that.
void write_packet(const Packet& packet, std::span<uint8_t> out);

// Cuts pieces of any size into packets, and finds them again after junk.
class PacketFinder {
 public:
  // Calls `take(packet, offset)` for each, with its offset among all the bytes fed so far.
  template <class Take>
  void feed(Bytes bytes, Take take) {
    if (!rest_.empty()) {
      rest_.insert(rest_.end(), bytes.begin(), bytes.end());
      bytes = rest_;
    }
    size_t at = 0;
    while (bytes.size() - at >= (is_in_step_ ? kPacketBytes : kProofBytes)) {
      is_in_step_ = bytes[at] == kSyncByte && (is_in_step_ || (bytes[at + kPacketBytes] == kSyncByte &&
                                                               bytes[at + 2 * kPacketBytes] == kSyncByte));
      if (is_in_step_) {
        if (const auto packet = read_packet(bytes.subspan(at, kPacketBytes))) take(*packet, offset_ + at);
      }
      at += is_in_step_ ? kPacketBytes : 1;
    }
    offset_ += at;
    rest_ = std::vector<uint8_t>(bytes.begin() + at, bytes.end());
  }

 private:
  static constexpr size_t kProofBytes = 2 * kPacketBytes + 1;

  std::vector<uint8_t> rest_;
  uint64_t offset_ = 0;
  bool is_in_step_ = false;
};

}  // namespace j2kcuda::ts
