#include "formats/ts/packet.h"

#include "io/byte_reader.h"

namespace j2kcuda::ts {
namespace {

constexpr uint8_t kHasAdaptation = 0x20;
constexpr uint8_t kHasPayload = 0x10;
constexpr uint8_t kDiscontinuityFlag = 0x80;
constexpr uint8_t kPcrFlag = 0x10;

}  // namespace

std::optional<Packet> read_packet(Bytes bytes) {
  const bool is_damaged = (bytes[1] & 0x80) != 0;
  const bool is_scrambled = (bytes[3] & 0xC0) != 0;
  if (is_damaged || is_scrambled) return std::nullopt;
  Packet packet{.pid = static_cast<uint16_t>(big_endian_16(&bytes[1]) & kNullPid),
                .counter = static_cast<uint8_t>(bytes[3] & 15),
                .starts_unit = (bytes[1] & 0x40) != 0};
  size_t start = 4;
  if ((bytes[3] & kHasAdaptation) != 0) {
    const size_t length = bytes[4];
    if (length >= kPayloadBytes) return std::nullopt;
    start += 1 + length;
    packet.is_discontinuous = length > 0 && (bytes[5] & kDiscontinuityFlag) != 0;
    if (length >= 7 && (bytes[5] & kPcrFlag) != 0) {
      const auto field = static_cast<Ticks>(number_of(bytes.subspan(6, 6)));
      packet.pcr = wrapped((field >> 15) * kTicksPerStamp + (field & 0x1FF));
    }
  }
  if ((bytes[3] & kHasPayload) != 0) packet.payload = bytes.subspan(start);
  return packet;
}

void write_packet(const Packet& packet, std::span<uint8_t> out) {
  const size_t spare = kPayloadBytes - packet.payload.size();
  out[0] = kSyncByte;
  out[1] = (packet.starts_unit ? 0x40 : 0) | packet.pid >> 8;
  out[2] = packet.pid & 0xFF;
  out[3] = (spare > 0 ? kHasAdaptation : 0) | (packet.payload.empty() ? 0 : kHasPayload) | packet.counter;
  std::fill_n(&out[4], spare, 0xFF);
  if (spare > 0) out[4] = spare - 1;
  if (spare > 1) out[5] = (packet.is_discontinuous ? kDiscontinuityFlag : 0) | (packet.pcr ? kPcrFlag : 0);
  if (packet.pcr) {
    const Ticks time = wrapped(*packet.pcr);
    const Ticks field = time / kTicksPerStamp << 15 | 0x7E00 | time % kTicksPerStamp;
    for (int i = 0; i < 6; ++i) out[6 + i] = static_cast<uint8_t>(field >> (40 - 8 * i));
  }
  std::ranges::copy(packet.payload, out.begin() + 4 + spare);
}

}  // namespace j2kcuda::ts
