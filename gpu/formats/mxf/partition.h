// Partition packs (SMPTE ST 377-1, section 7), and what the first says of a file.
#pragma once

#include "formats/mxf/klv.h"

namespace j2kcuda::mxf {

// Other bytes may precede the header partition. Offsets in the file count from its key.
constexpr uint64_t kLongestRunIn = 65536;

// Byte 15 of the JPEG 2000 container's label (SMPTE ST 422).
enum class Wrapping : uint8_t {
  kFrame = 1,
  kClip = 2,
  kFieldsApart = 3,     // I1: an edit unit is a frame, in two elements.
  kFieldsTogether = 4,  // I2: an edit unit is a frame, in one element.
  kField = 5,           // F1: an edit unit is a field.
  kProgressive = 6,     // P1.
};

// Nothing for a container of other essence.
std::optional<Wrapping> jpeg2000_wrapping(const Label& container);

constexpr bool is_pcm_container(const Label& container) { return container.starts(0x0D0103010206, 6); }
constexpr bool is_encrypted_container(const Label& container) { return container.starts(0x0D010301020B, 6); }

struct Partition {
  uint64_t own = 0;
  uint64_t previous = 0;
  uint64_t footer = 0;       // 0 if it is not known.
  uint64_t body_offset = 0;  // Bytes of its essence container that lie in earlier partitions.
  uint32_t body_id = 0;      // 0 if it holds no essence.
  Label pattern;
  std::vector<Label> containers;

  // OP1a or OP-Atom, in which the essence plays straight through.
  [[nodiscard]] bool is_single_item() const;
  [[nodiscard]] bool is_atom() const { return pattern.starts(0x0D01020110, 5); }
  [[nodiscard]] bool is_encrypted() const;
  [[nodiscard]] bool has_only_pcm() const;
  [[nodiscard]] bool has_jpeg2000_frames() const;
};

// Throws.
Partition read_partition(const ByteSource& source, const Klv& klv);

std::optional<Klv> find_header_partition(const ByteSource& source);

}  // namespace j2kcuda::mxf
