#include "formats/ts/multiplexer.h"

#include <utility>

namespace j2kcuda::ts {
namespace {

// With a datagram and the tables in the way at the least bit rate, PCRs are still under 40 ms apart.
constexpr Ticks kPcrInterval = 25 * kMillisecond;
constexpr Ticks kTableInterval = 80 * kMillisecond;

}  // namespace

void Multiplexer::set_table(uint16_t pid, Bytes section) {
  std::vector<uint8_t>& table = tables_[pid] = {0};  // The pointer to the section's start.
  table.insert(table.end(), section.begin(), section.end());
  table.resize((table.size() + kPayloadBytes - 1) / kPayloadBytes * kPayloadBytes, 0xFF);
  tables_due_ = INT64_MIN;
}

Ticks Multiplexer::send_slot(Ticks start, Ticks end, std::vector<Payload> payloads) {
  // Between slow frames, and before a late one, a datagram is sent for each PCR.
  const auto send_pcrs_until = [&](Ticks time) {
    while (bit_rate_ == 0 && pcr_due_ + 10 * kMillisecond < time) {
      now_ = std::max(now_, pcr_due_);
      do {
        send_filler();
      } while (filled_ > 0);
    }
  };
  if (!std::exchange(is_started_, true)) {
    now_ = pcr_due_ = tables_due_ = start;
    is_new_time_base_ = has_sent_pcr_;
  }
  // The units of one PID go in turn, and the PIDs side by side.
  std::map<uint16_t, std::deque<Progress>> queues;
  size_t packets = 14;  // For the tables, the PCRs and the last datagram's filling.
  for (Payload& payload : payloads) {
    const size_t size = total_size(payload.pieces);
    packets += size / kPayloadBytes + 1;
    queues[payload.pid].push_back({std::move(payload), size});
  }
  send_pcrs_until(start);
  if (bit_rate_ == 0) {
    // A receiver takes the rate between two PCRs as even, so one stands at each end of the data.
    pcr_due_ = now_ = std::max(now_, start);
    step_ = std::clamp<Ticks>((end - start) / 2 / static_cast<Ticks>(packets), 1, kMillisecond);
  }
  const auto is_behind = [](const auto& a, const auto& b) {
    return a.second.front().sent * b.second.front().size < b.second.front().sent * a.second.front().size;
  };
  while (!queues.empty()) {
    send_what_is_due();
    const auto queue = std::ranges::min_element(queues, is_behind);
    Progress& progress = queue->second.front();
    send_part(progress);
    if (progress.sent == progress.size) queue->second.pop_front();
    if (queue->second.empty()) queues.erase(queue);
  }
  const Ticks data_end = now_;
  if (bit_rate_ == 0) pcr_due_ = now_;
  do {
    send_filler();
  } while (filled_ > 0 || (bit_rate_ > 0 && now_ < end));
  send_pcrs_until(end);
  return data_end;
}

bool Multiplexer::send_what_is_due() {
  const bool are_tables_due = now_ >= tables_due_;
  if (are_tables_due) {
    tables_due_ = now_ + kTableInterval;
    for (const auto& [pid, table] : tables_) {
      for (Progress progress{{pid, {table}}, table.size()}; progress.sent < progress.size;)
        send_part(progress);
    }
  }
  if (now_ < pcr_due_) return are_tables_due;
  pcr_due_ = now_ + kPcrInterval;
  has_sent_pcr_ = true;
  send({.pid = kPcrPid, .is_discontinuous = std::exchange(is_new_time_base_, false), .pcr = now_});
  return true;
}

void Multiplexer::send_part(Progress& progress) {
  std::array<uint8_t, kPayloadBytes> bytes;
  size_t size = 0;
  for (std::deque<Bytes>& pieces = progress.payload.pieces; size < bytes.size() && !pieces.empty();) {
    const size_t count = std::min(bytes.size() - size, pieces.front().size());
    std::copy_n(pieces.front().data(), count, bytes.data() + size);
    size += count;
    pieces.front() = pieces.front().subspan(count);
    if (pieces.front().empty()) pieces.pop_front();
  }
  send({.pid = progress.payload.pid,
        .counter = static_cast<uint8_t>(counters_[progress.payload.pid]++ % 16),
        .starts_unit = progress.sent == 0,
        .payload = Bytes(bytes).first(size)});
  progress.sent += size;
}

void Multiplexer::send_filler() {
  static constexpr std::array<uint8_t, kPayloadBytes> kNothing{};
  if (!send_what_is_due()) send({.payload = kNothing});
}

void Multiplexer::send(const Packet& packet) {
  if (filled_ == 0) datagram_time_ = now_;
  write_packet(packet, std::span(datagram_).subspan(filled_, kPacketBytes));
  filled_ = (filled_ + kPacketBytes) % kDatagramBytes;
  if (bit_rate_ == 0) {
    now_ += step_;
  } else {
    remainder_ += 8 * kPacketBytes * kSecond;
    now_ += static_cast<Ticks>(remainder_ / bit_rate_);
    remainder_ %= bit_rate_;
  }
  if (filled_ == 0) emit_(datagram_, datagram_time_);
}

}  // namespace j2kcuda::ts
