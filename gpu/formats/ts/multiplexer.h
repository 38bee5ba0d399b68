// Puts tables, PCRs and PES packets into datagrams of seven packets, and gives each its time to leave.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>

#include "formats/ts/packet.h"

namespace j2kcuda::ts {

struct Payload {
  uint16_t pid = 0;
  std::deque<Bytes> pieces;  // Together they are one PES packet, or one section.
};

class Multiplexer {
 public:
  static constexpr uint16_t kPcrPid = 0x100;
  static constexpr uint64_t kLeastBitRate = 1'000'000;
  static constexpr size_t kDatagramBytes = 7 * kPacketBytes;
  using Emit = std::function<void(Bytes datagram, Ticks time)>;

  // With a bit rate, null packets make it constant. With 0, each slot's data is spread over its first half.
  Multiplexer(uint64_t bit_rate, Emit emit) : bit_rate_(bit_rate), emit_(std::move(emit)) {}

  // The section is sent before any more data, and then about every 80 ms.
  void set_table(uint16_t pid, Bytes section);

  // The next slot starts a new time base, and says so unless it is the first.
  void restart() { is_started_ = false; }

  // Sends all that belongs to the time from `start` to `end`. Returns when the last of the data leaves, which
  // is after the end if the bit rate is too low.
  Ticks send_slot(Ticks start, Ticks end, std::vector<Payload> payloads);

 private:
  struct Progress {
    Payload payload;
    size_t size = 0;
    size_t sent = 0;
  };

  bool send_what_is_due();
  void send_part(Progress& progress);
  void send_filler();
  void send(const Packet& packet);

  const uint64_t bit_rate_;
  const Emit emit_;
  std::map<uint16_t, std::vector<uint8_t>> tables_;
  std::map<uint16_t, uint8_t> counters_;
  std::array<uint8_t, kDatagramBytes> datagram_{};
  size_t filled_ = 0;
  Ticks datagram_time_ = 0;
  Ticks now_ = 0;           // Of the next packet.
  uint64_t remainder_ = 0;  // Of a tick, times the bit rate.
  Ticks step_ = 0;          // Between packets, without a bit rate.
  Ticks pcr_due_ = 0;
  Ticks tables_due_ = 0;
  bool is_started_ = false;
  bool has_sent_pcr_ = false;
  bool is_new_time_base_ = false;
};

}  // namespace j2kcuda::ts
