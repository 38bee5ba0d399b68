#include "formats/mxf/klv.h"

#include <algorithm>
#include <array>

namespace j2kcuda::mxf {

Label label_of(Bytes bytes) {
  ByteReader in(bytes, "label");
  return bytes.size() == kLabelBytes ? Label::read(in) : Label();
}

Kind kind_of(const Label& key) {
  if (key.starts(0x0D01020101, 5)) {
    switch (key.byte(14)) {
      case 0x02: return Kind::kHeaderPartition;
      case 0x03: return Kind::kBodyPartition;
      case 0x04: return Kind::kFooterPartition;
      case 0x05: return Kind::kPrimer;
      case 0x10: return Kind::kIndexSegment;
      case 0x11: return Kind::kPartitionList;
      default: return Kind::kOther;
    }
  }
  if (key.starts(0x0D0101010101, 6) || key.starts(kCryptographicContext, 6)) return Kind::kMetadataSet;
  if (!key.starts(0x0D010301, 4)) return Kind::kOther;
  // Labels of essence containers, which lie inside values, share this prefix.
  const auto category = static_cast<uint8_t>(key.registry >> 24);
  if (category == 1) return Kind::kEssence;
  if (category != 2) return Kind::kOther;
  return key.starts(0x0D010301027E, 6) ? Kind::kEncryptedEssence : Kind::kSystemItem;
}

std::optional<Klv> read_klv(const ByteSource& source, uint64_t at) {
  const std::optional<Klv> klv = read_damaged_klv(source, at);
  return klv && klv->key.is_universal() ? klv : std::nullopt;
}

std::optional<Length> read_length(const ByteSource& source, uint64_t at) {
  if (at >= source.size()) return std::nullopt;
  std::array<uint8_t, kLongestKlvHeader - kLabelBytes> storage{};
  const std::span head = std::span(storage).first(std::min<uint64_t>(storage.size(), source.size() - at));
  source.read(at, head);
  if (head[0] < 0x80) return Length{at + 1, head[0]};
  const size_t digits = head[0] - 0x80;
  if (digits == 0 || digits >= head.size()) return std::nullopt;
  return Length{at + 1 + digits, std::min<uint64_t>(number_of(head.subspan(1, digits)), INT64_MAX / 2)};
}

std::optional<Klv> read_damaged_klv(const ByteSource& source, uint64_t at) {
  if (at >= source.size() || source.size() - at <= kLabelBytes) return std::nullopt;
  std::array<uint8_t, kLongestKlvHeader> storage{};
  const std::span head = std::span(storage).first(std::min<uint64_t>(storage.size(), source.size() - at));
  source.read(at, head);
  const Label key = label_of(head.first(kLabelBytes));
  const std::optional<Length> length = read_length(MemorySource(head), kLabelBytes);
  if (!length) return std::nullopt;
  const uint64_t value = at + length->value;
  return Klv{key, key.is_universal() ? kind_of(key) : Kind::kOther, at, value, value + length->bytes};
}

std::vector<uint8_t> read_value(const ByteSource& source, const Klv& klv) {
  if (klv.end > source.size() || klv.length() > kMaxMetadataBytes)
    fail(StatusCode::kInvalid, "the metadata at byte ", klv.start, " has a length of ", klv.length());
  std::vector<uint8_t> value(klv.length());
  if (!value.empty()) source.read(klv.value, value);
  return value;
}

std::optional<Klv> find_klv(const ByteSource& source, uint64_t from, uint64_t end) {
  constexpr size_t kChunkBytes = 4096;
  std::array<uint8_t, kChunkBytes + kLabelBytes> storage{};
  for (end = std::min<uint64_t>(end, source.size()); from < end; from += kChunkBytes) {
    const std::span chunk = std::span(storage).first(std::min(storage.size(), source.size() - from));
    source.read(from, chunk);
    for (size_t i = 0; i < std::min(kChunkBytes, end - from) && i + kLabelBytes <= chunk.size(); ++i) {
      if (chunk[i] != 0x06 || !label_of(chunk.subspan(i, kLabelBytes)).is_universal()) continue;
      const std::optional<Klv> klv = read_klv(source, from + i);
      if (klv && (is_partition(klv->kind) || is_content(klv->kind))) return klv;
    }
  }
  return std::nullopt;
}

std::vector<Bytes> read_batch(Bytes batch) {
  ByteReader in(batch, "list of an MXF set");
  const size_t count = in.u32();
  const size_t size = in.u32();
  std::vector<Bytes> items;
  while (size > 0 && items.size() < count) items.push_back(in.take(size));
  return items;
}

LocalSet::LocalSet(const Label& key, Bytes value) : type_(key.byte(15)) {
  for (ByteReader in(value, "set"); in.remaining() >= 4;) {
    const uint16_t tag = in.u16();
    const size_t length = in.u16();
    if (length > in.remaining()) break;
    const Bytes property = in.take(length);
    properties_[tag].assign(property.begin(), property.end());
  }
}

Bytes LocalSet::bytes(uint16_t tag) const {
  const auto found = properties_.find(tag);
  return found != properties_.end() ? Bytes(found->second) : Bytes();
}

std::optional<uint64_t> LocalSet::number(uint16_t tag) const {
  const Bytes property = bytes(tag);
  return property.empty() || property.size() > 8 ? std::nullopt : std::optional(number_of(property));
}

std::optional<Rational> LocalSet::positive_rational(uint16_t tag) const {
  const Bytes property = bytes(tag);
  if (property.size() != 8) return std::nullopt;
  const Rational rational{static_cast<int32_t>(big_endian_32(&property[0])),
                          static_cast<int32_t>(big_endian_32(&property[4]))};
  return rational.numerator > 0 && rational.denominator > 0 ? std::optional(rational) : std::nullopt;
}

Label LocalSet::label(uint16_t tag) const { return label_of(bytes(tag)); }

std::vector<Bytes> LocalSet::batch(uint16_t tag) const {
  std::vector<Bytes> items;
  if (!bytes(tag).empty()) guarded([&] { items = read_batch(bytes(tag)); });
  return items;
}

}  // namespace j2kcuda::mxf
