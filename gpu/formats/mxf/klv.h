// The keys, lengths and local sets of which an MXF file is made (SMPTE ST 336 and ST 377-1).
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "io/byte_reader.h"
#include "io/byte_source.h"

namespace j2kcuda::mxf {

constexpr size_t kLabelBytes = 16;
constexpr size_t kLongestKlvHeader = kLabelBytes + 9;

// Metadata and index segments are read whole, so they have a limit.
constexpr uint64_t kMaxMetadataBytes = 16 << 20;

// A universal label or a UUID. Writers disagree on a label's version, so it is known by its second half.
struct Label {
  uint64_t registry = 0;
  uint64_t item = 0;

  static Label read(ByteReader& in) { return {number_of(in.take(8)), number_of(in.take(8))}; }

  [[nodiscard]] bool is_universal() const { return registry >> 32 == 0x060E2B34; }
  [[nodiscard]] constexpr bool starts(uint64_t prefix, int bytes) const {
    return item >> (64 - 8 * bytes) == prefix;
  }
  // Counted from 1, as in the standards; 9 to 16.
  [[nodiscard]] uint8_t byte(int number) const { return static_cast<uint8_t>(item >> (8 * (16 - number))); }

  auto operator<=>(const Label&) const = default;
};

// The start of that set's key. It is the only descriptive metadata that is read.
constexpr uint64_t kCryptographicContext = 0x0D0104010202;

enum class Kind {
  kHeaderPartition,
  kBodyPartition,
  kFooterPartition,
  kPrimer,
  kMetadataSet,
  kIndexSegment,
  kPartitionList,  // The random index pack.
  kSystemItem,
  kEssence,
  kEncryptedEssence,
  kOther,
};

Kind kind_of(const Label& key);
constexpr bool is_partition(Kind kind) { return kind <= Kind::kFooterPartition; }
constexpr bool is_content(Kind kind) { return kind >= Kind::kSystemItem && kind <= Kind::kEncryptedEssence; }

struct Klv {
  Label key;
  Kind kind = Kind::kOther;
  uint64_t start = 0;
  uint64_t value = 0;
  uint64_t end = 0;  // May lie past the source's.

  [[nodiscard]] uint64_t length() const { return end - value; }
  [[nodiscard]] uint32_t track_number() const { return static_cast<uint32_t>(key.item); }
};

struct Length {
  uint64_t value = 0;  // Where the value starts.
  uint64_t bytes = 0;
};

// In BER form. Nothing if none is there.
std::optional<Length> read_length(const ByteSource& source, uint64_t at);

// Nothing if no key and length are there.
std::optional<Klv> read_klv(const ByteSource& source, uint64_t at);

// Whatever the sixteen bytes of its key are.
std::optional<Klv> read_damaged_klv(const ByteSource& source, uint64_t at);

// Throws if it is cut short or too long for metadata.
std::vector<uint8_t> read_value(const ByteSource& source, const Klv& klv);

// The first partition or content that starts in [from, end).
std::optional<Klv> find_klv(const ByteSource& source, uint64_t from, uint64_t end);

// A count, a size and that many items. They point into `batch`. Throws.
std::vector<Bytes> read_batch(Bytes batch);

struct Rational {
  int64_t numerator = 0;
  int64_t denominator = 1;

  [[nodiscard]] double value() const {
    return static_cast<double>(numerator) / static_cast<double>(denominator);
  }
  bool operator==(const Rational& other) const {
    return numerator * other.denominator == other.numerator * denominator;
  }
};

// A count of units of one rate, in the nearest number of units of another. The rates' terms have 32 bits. It
// saturates at 2^62.
inline uint64_t rescale(uint64_t count, const Rational& from, const Rational& to) {
  using Wide = unsigned __int128;
  const Wide divisor = Wide(from.numerator) * to.denominator;
  const Wide scaled = (Wide(count) * to.numerator * from.denominator + divisor / 2) / divisor;
  return static_cast<uint64_t>(std::min(scaled, Wide(1) << 62));
}

// Properties by two-byte tags. One of the wrong size counts as absent.
class LocalSet {
 public:
  // Keeps those that lie before any damage.
  LocalSet(const Label& key, Bytes value);

  // Byte 15 of its key.
  [[nodiscard]] uint8_t type() const { return type_; }

  [[nodiscard]] Bytes bytes(uint16_t tag) const;
  [[nodiscard]] std::optional<uint64_t> number(uint16_t tag) const;
  [[nodiscard]] std::optional<Rational> positive_rational(uint16_t tag) const;
  [[nodiscard]] Label label(uint16_t tag) const;
  [[nodiscard]] std::vector<Bytes> batch(uint16_t tag) const;

 private:
  uint8_t type_;
  std::map<uint16_t, std::vector<uint8_t>> properties_;
};

// All zero unless `bytes` has a label's size.
Label label_of(Bytes bytes);

}  // namespace j2kcuda::mxf
