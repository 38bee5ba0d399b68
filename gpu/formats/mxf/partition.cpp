#include "formats/mxf/partition.h"

#include <algorithm>

namespace j2kcuda::mxf {

std::optional<Wrapping> jpeg2000_wrapping(const Label& container) {
  if (!container.starts(0x0D010301020C, 6)) return std::nullopt;
  return static_cast<Wrapping>(container.byte(15));
}

bool Partition::is_single_item() const { return pattern.starts(0x0D0102010101, 6) || is_atom(); }

bool Partition::is_encrypted() const { return std::ranges::any_of(containers, is_encrypted_container); }

bool Partition::has_only_pcm() const {
  // Writers add the label that stands for any mixture of containers.
  return std::ranges::any_of(containers, is_pcm_container) &&
         std::ranges::all_of(containers, [](const Label& label) {
           return is_pcm_container(label) || label.starts(0x0D010301027F, 6);
         });
}

bool Partition::has_jpeg2000_frames() const {
  return std::ranges::any_of(containers,
                             [](const Label& label) { return jpeg2000_wrapping(label).has_value(); });
}

Partition read_partition(const ByteSource& source, const Klv& klv) {
  const std::vector<uint8_t> value = read_value(source, klv);
  ByteReader in(value, "partition pack");
  Partition partition;
  in.take(8);  // Versions, and the alignment grid.
  partition.own = number_of(in.take(8));
  partition.previous = number_of(in.take(8));
  partition.footer = number_of(in.take(8));
  in.take(20);  // The sizes of its metadata and index, and the index's identifier.
  partition.body_offset = number_of(in.take(8));
  partition.body_id = in.u32();
  partition.pattern = Label::read(in);
  for (const Bytes item : read_batch(in.take(in.remaining()))) partition.containers.push_back(label_of(item));
  return partition;
}

std::optional<Klv> find_header_partition(const ByteSource& source) {
  const std::optional<Klv> first = find_klv(source, 0, kLongestRunIn);
  return first && first->kind == Kind::kHeaderPartition ? first : std::nullopt;
}

}  // namespace j2kcuda::mxf
