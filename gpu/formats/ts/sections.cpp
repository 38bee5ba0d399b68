#include "formats/ts/sections.h"

#include "io/byte_reader.h"

namespace j2kcuda::ts {
namespace {

size_t length_at(Bytes section, size_t at) { return big_endian_16(&section[at]) & 0xFFF; }

// GStreamer's library aborts on a PMT whose streams do not fill it exactly.
bool is_sound_table(Bytes section) {
  constexpr size_t kChecksumBytes = 4;
  if (section.size() < 12 || (section[1] & 0x80) == 0 || (section[5] & 1) == 0) return false;
  if (section[0] == kPatId) return section.size() % 4 == 0;
  if (section[0] != kPmtId) return false;
  const size_t end = section.size() - kChecksumBytes;
  size_t at = 12 + length_at(section, 10);
  while (at + 5 <= end) at += 5 + length_at(section, at + 3);
  return at == end;
}

}  // namespace

void SectionAssembler::add(const Packet& packet, const std::function<void(Bytes)>& emit) {
  if (packet.payload.empty()) return;
  if (!packet.starts_unit) {
    if (!bytes_.empty()) append(packet.payload, emit);
    return;
  }
  const Bytes rest = packet.payload.subspan(1);
  const size_t pointer = std::min<size_t>(packet.payload[0], rest.size());
  if (!bytes_.empty()) append(rest.first(pointer), emit);
  bytes_.clear();
  append(rest.subspan(pointer), emit);
}

void SectionAssembler::append(Bytes bytes, const std::function<void(Bytes)>& emit) {
  constexpr uint8_t kStuffing = 0xFF;
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  while (bytes_.size() >= 3 && bytes_[0] != kStuffing) {
    const size_t size = 3 + length_at(bytes_, 1);
    if (size > bytes_.size()) return;
    if (const Bytes section = Bytes(bytes_).first(size); is_sound_table(section)) emit(section);
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<ptrdiff_t>(size));
  }
  if (!bytes_.empty() && bytes_[0] == kStuffing) bytes_.clear();
}

}  // namespace j2kcuda::ts
