#include "formats/mxf/writing/sets.h"

#include <libxml/chvalid.h>
#include <libxml/xmlstring.h>

#include <random>

namespace j2kcuda::mxf {
namespace {

// Nothing if it is not UTF-8, or has a character that XML forbids.
std::optional<Blob> utf16_of(const std::string& text) {
  constexpr std::array kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  Blob units;
  ByteWriter out(units);
  for (size_t at = 0; at < text.size();) {
    int length = static_cast<int>(text.size() - at);
    const int code = xmlGetUTF8Char(reinterpret_cast<const xmlChar*>(&text[at]), &length);
    if (code < kLeastOfLength.at(length) || !xmlIsCharQ(code) || (text[at] & 0xC0) == 0x80)
      return std::nullopt;
    code < 0x10000 ? out.u16(code) : out.u16(0xD7C0 + (code >> 10)).u16(0xDC00 + (code & 0x3FF));
    at += length;
  }
  return units;
}

std::string urn_of(const Label& label) {
  std::string text = package::uuid_text(label);
  if (!label.is_universal()) return "urn:uuid:" + text;
  std::erase(text, '-');
  for (const size_t at : {24, 16, 8}) text.insert(at, 1, '.');
  return "urn:smpte:ul:" + text;
}

}  // namespace

Label random_uuid() {
  thread_local std::random_device device;
  const auto half = [] { return uint64_t{device()} << 32 | device(); };
  return {(half() & ~uint64_t{0xF000}) | 0x4000, half() >> 2 | uint64_t{1} << 63};
}

Blob big_endian(uint64_t number, int bytes) {
  Blob digits;
  while (bytes-- > 0) digits.push_back(static_cast<uint8_t>(number >> (8 * bytes)));
  return digits;
}

Blob bytes_of(const Label& label) {
  return joined({big_endian(label.registry, 8), big_endian(label.item, 8)});
}

Blob joined(std::initializer_list<Bytes> parts) {
  Blob all;
  for (const Bytes part : parts) ByteWriter(all).bytes(part);
  return all;
}

Blob batch_of(const std::vector<Blob>& items, size_t item_bytes) {
  Blob batch;
  ByteWriter(batch).u32(items.size()).u32(item_bytes);
  for (const Blob& item : items) ByteWriter(batch).bytes(item);
  return batch;
}

Blob klv_head(const Label& key, uint64_t length, int length_bytes) {
  const int digits = std::max(length_bytes - 1, length >> 24 != 0 ? 7 : 3);
  return joined({bytes_of(key), big_endian(0x80 + digits, 1), big_endian(length, digits)});
}

Blob klv_of(const Label& key, Bytes value) { return joined({klv_head(key, value.size()), value}); }

Primer::Primer(Bytes value) {
  for (const Bytes entry : read_batch(value)) {
    ByteReader in(entry, "primer pack");
    const uint16_t tag = in.u16();
    labels_[tag] = Label::read(in);
  }
}

uint16_t Primer::find(const Field& field) const {
  if (field.tag != 0) return field.tag;
  for (const auto& [tag, label] : labels_) {
    if (label.item == field.item) return tag;
  }
  return 0;
}

Blob Primer::encode(const Property& property) {
  uint16_t tag = find(property.field);
  for (uint16_t unused = 0xFFFF; tag == 0; --unused) {
    if (unused < 0x8000) fail(StatusCode::kTooLarge, "its primer pack has no tag left");
    if (!labels_.contains(unused)) tag = unused;
  }
  labels_.try_emplace(tag, Label{0x060E2B3401010100U + property.field.version, property.field.item});
  return joined({big_endian(tag, 2), big_endian(property.value.size(), 2), property.value});
}

Blob Primer::klv() const {
  std::vector<Blob> entries;
  for (const auto& [tag, label] : labels_) entries.push_back(joined({big_endian(tag, 2), bytes_of(label)}));
  return klv_of(pack_key(0x0D01020101050100), batch_of(entries, 2 + kLabelBytes));
}

Set::Set(uint8_t set_type, const char* xml_name) : type(set_type), name(xml_name) {
  label({0x3C0A, 1, 0x0101150200000000, "InstanceID"}, instance);
}

Set& Set::raw(const Field& field, Blob value, std::string text, std::vector<package::XmlElement> parts) {
  properties.push_back({field, std::move(value), {field.name, std::move(text), std::move(parts)}});
  return *this;
}

Set& Set::number(const Field& field, uint64_t value, int bytes, const char* word) {
  return raw(field, big_endian(value, bytes), word != nullptr ? word : std::to_string(value));
}

Set& Set::rational(const Field& field, const Rational& value) {
  return raw(field, joined({big_endian(value.numerator, 4), big_endian(value.denominator, 4)}),
             concat(value.numerator, "/", value.denominator));
}

Set& Set::label(const Field& field, const Label& value) { return raw(field, bytes_of(value), urn_of(value)); }

Set& Set::text(const Field& field, const std::string& utf8) {
  return raw(field, utf16_of(utf8).value_or(Blob()), utf8);
}

Set& Set::references(const Field& field, const std::vector<Label>& instances) {
  std::vector<Blob> items;
  for (const Label& each : instances) items.push_back(bytes_of(each));
  return raw(field, batch_of(items, kLabelBytes));
}

Blob Set::klv(Primer& primer) const {
  Blob value;
  for (const Property& property : properties) ByteWriter(value).bytes(primer.encode(property));
  return klv_of(set_key(type), value);
}

void check_text(const std::string& text, const char* what) {
  constexpr size_t kLongest = 1024;
  if (text.empty() || text.size() > kLongest || !utf16_of(text))
    fail(StatusCode::kBadArgument, "the ", what, " must be 1 to ", kLongest,
         " bytes of UTF-8, with no control characters");
}

}  // namespace j2kcuda::mxf
