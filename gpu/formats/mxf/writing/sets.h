// Sets of header metadata that are to be written, both as MXF and as the RegXML of an IMF playlist.
#pragma once

#include "formats/package/uuid.h"
#include "io/byte_writer.h"

namespace j2kcuda::mxf {

using Blob = std::vector<uint8_t>;

// The last digits are the version of the register that brought the label.
constexpr Label registered_label(uint8_t version, uint64_t item) {
  return {0x060E2B3404010100U + version, item};
}
constexpr Label pack_key(uint64_t item) { return {0x060E2B3402050101, item}; }
constexpr Label set_key(uint8_t type) { return {0x060E2B3402530101, 0x0D01010101010000U + (type << 8)}; }

Label random_uuid();

Blob big_endian(uint64_t number, int bytes);
Blob bytes_of(const Label& label);
Blob joined(std::initializer_list<Bytes> parts);
Blob batch_of(const std::vector<Blob>& items, size_t item_bytes);

// The length takes four bytes, unless it needs more or more are asked for.
Blob klv_head(const Label& key, uint64_t length, int length_bytes = 4);
Blob klv_of(const Label& key, Bytes value);

// Which property it is.
struct Field {
  uint16_t tag;  // 0 if the primer is to give it one.
  uint8_t version;
  uint64_t item;
  const char* name = "";  // In RegXML. Only descriptors need it.
};

struct Property {
  Field field;
  Blob value;
  package::XmlElement xml;
};

// Gives tags to properties.
class Primer {
 public:
  Primer() = default;
  // Of an existing file. Throws.
  explicit Primer(Bytes value);

  // 0 if it has none.
  [[nodiscard]] uint16_t find(const Field& field) const;
  // The property as it stands in a local set. Its field is entered if it is new.
  Blob encode(const Property& property);
  [[nodiscard]] Blob klv() const;

 private:
  std::map<uint16_t, Label> labels_;
};

struct Set {
  // Starts with a new instance id.
  explicit Set(uint8_t set_type, const char* xml_name = "");

  Set& raw(const Field& field, Blob value, std::string text = "",
           std::vector<package::XmlElement> parts = {});
  // `word` is the name of an enumeration's value.
  Set& number(const Field& field, uint64_t value, int bytes, const char* word = nullptr);
  Set& rational(const Field& field, const Rational& value);
  Set& label(const Field& field, const Label& value);  // Or a UUID.
  Set& text(const Field& field, const std::string& utf8);
  Set& references(const Field& field, const std::vector<Label>& instances);

  [[nodiscard]] Blob klv(Primer& primer) const;

  uint8_t type;
  const char* name;
  Label instance = random_uuid();
  std::vector<Property> properties;
};

// Throws kBadArgument unless it is UTF-8 that both XML and MXF can hold. `what` names it in the error.
void check_text(const std::string& text, const char* what);

}  // namespace j2kcuda::mxf
