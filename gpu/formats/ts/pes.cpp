#include "formats/ts/pes.h"

#include <utility>

#include "formats/j2k/framing.h"
#include "formats/ts/video.h"
#include "io/byte_reader.h"
#include "io/byte_writer.h"

namespace j2kcuda::ts {

std::optional<PesHeader> read_pes_header(Bytes bytes) {
  if (bytes.size() < 9 || number_of(bytes.first(3)) != 1 || bytes[6] >> 6 != 2) return std::nullopt;
  const size_t length = big_endian_16(&bytes[4]);
  PesHeader header{size_t{9} + bytes[8], length == 0 ? 0 : 6 + length};
  if (header.size > bytes.size() || (length != 0 && header.size > header.packet_size)) return std::nullopt;
  if ((bytes[7] & 0x80) != 0 && bytes[8] >= 5) {
    header.pts = kTicksPerStamp * (Ticks{bytes[9] >> 1 & 7} << 30 | big_endian_16(&bytes[10]) >> 1 << 15 |
                                   big_endian_16(&bytes[12]) >> 1);
  }
  return header;
}

std::vector<uint8_t> write_pes_header(Ticks pts, size_t payload_size) {
  constexpr uint8_t kAligned = 0x84;
  constexpr uint8_t kHasPts = 0x80;
  const Ticks stamp = wrapped(pts + kTicksPerStamp / 2) / kTicksPerStamp;
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  out.u32(0x1BD).u16(payload_size == 0 ? 0 : payload_size + 8).u8(kAligned).u8(kHasPts).u8(5);
  out.u8(0x21 | stamp >> 30 << 1).u16(stamp >> 15 << 1 | 1).u16(stamp << 1 | 1);
  return bytes;
}

void UnitAssembler::add(const Packet& packet, const std::optional<ClockMark>& clock, const Emit& emit) {
  if (packet.payload.empty()) return;
  // A packet may be sent twice.
  if (counter_ == packet.counter && std::ranges::equal(packet.payload, last_payload_)) return;
  const bool is_next =
      !counter_ || packet.counter == (*counter_ + 1) % 16 || (packet.is_discontinuous && packet.starts_unit);
  counter_ = packet.counter;
  last_payload_.assign(packet.payload.begin(), packet.payload.end());
  if (!is_next || (unit_ && unit_->bytes.size() > kMostBytes)) {
    // What follows a gap may be of another frame, so the unit ends here.
    if (unit_) unit_->is_cut = true;
    finish(emit);
    has_lost_ = true;
  }
  if (packet.starts_unit) {
    finish(emit);
    unit_ = Unit{.follows_loss = std::exchange(has_lost_, false), .clock = clock};
    unit_->bytes.reserve(last_size_ + last_size_ / 8);
    looks_ = 0;
  }
  if (!unit_) return;
  unit_->bytes.insert(unit_->bytes.end(), packet.payload.begin(), packet.payload.end());
  if (is_whole()) finish(emit);
}

// To wait for the next unit's start would delay every frame by a period.
bool UnitAssembler::is_whole() {
  constexpr int kMostLooks = 16;  // Each may read all of the unit.
  const std::optional<PesHeader> header = read_pes_header(unit_->bytes);
  if (!header) return false;
  if (header->packet_size != 0) return unit_->bytes.size() >= header->packet_size;
  const Bytes payload = Bytes(unit_->bytes).subspan(header->size);
  if (!ends_codestream(MemorySource(payload), payload.size()) || ++looks_ > kMostLooks) return false;
  const AccessUnit frame = read_access_unit(payload);
  return frame.has_header && frame.is_whole;
}

void UnitAssembler::finish(const Emit& emit) {
  if (!unit_) return;
  Unit unit = *std::exchange(unit_, std::nullopt);
  last_size_ = unit.bytes.size();
  const std::optional<PesHeader> header = read_pes_header(unit.bytes);
  has_lost_ |= !header;
  if (!header) return;
  unit.header = *header;
  unit.is_cut |= unit.bytes.size() < header->packet_size;
  if (!unit.is_cut && header->packet_size != 0) {
    // Data beyond its end shows a loss that the counter missed, after which the next unit's bytes have come.
    unit.is_cut = std::ranges::any_of(Bytes(unit.bytes).subspan(header->packet_size),
                                      [](uint8_t byte) { return byte != 0xFF; });
    unit.bytes.resize(header->packet_size);
  }
  emit(std::move(unit));
}

}  // namespace j2kcuda::ts
