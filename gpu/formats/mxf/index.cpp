#include "formats/mxf/index.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "formats/mxf/track.h"

namespace j2kcuda::mxf {
namespace {

enum IndexTag : uint16_t {
  kEditUnitBytes = 0x3F05,
  kEntries = 0x3F0A,
  kStartPosition = 0x3F0C,
  kIndexDuration = 0x3F0D,
};

// From the footer, by way of each one's predecessor.
void add_chained_partitions(const ByteSource& source, const Klv& header, std::set<uint64_t>& starts) {
  for (uint64_t at = read_partition(source, header).footer; at > 0;) {
    const std::optional<Klv> klv = read_klv(source, header.start + at);
    if (!klv || !is_partition(klv->kind) || !starts.insert(klv->start).second) return;
    at = read_partition(source, *klv).previous;
  }
}

// The entry with the greatest key that is not above `key`, or null.
template <class Map>
const typename Map::value_type* at_or_before(const Map& map, uint64_t key) {
  const auto after = map.upper_bound(key);
  return after == map.begin() ? nullptr : &*std::prev(after);
}

}  // namespace

std::set<uint64_t> listed_partitions(const ByteSource& source, uint64_t origin) {
  std::array<uint8_t, 4> tail{};
  source.read(source.size() - tail.size(), tail);
  const std::optional<Klv> klv = read_klv(source, source.size() - std::min(number_of(tail), source.size()));
  std::set<uint64_t> starts;
  if (!klv || klv->kind != Kind::kPartitionList) return starts;
  const std::vector<uint8_t> value = read_value(source, *klv);
  for (ByteReader in(value, "random index pack"); in.remaining() >= 12;)
    starts.insert(origin + number_of(in.take(12).subspan(4)));
  return starts;
}

Index::Index(const ByteSource& source, const Klv& header) {
  std::set<uint64_t> starts;
  guarded([&] { starts = listed_partitions(source, header.start); });
  if (starts.empty()) guarded([&] { add_chained_partitions(source, header, starts); });
  // Unless all partitions are known, an offset in the container cannot be turned into one in the file.
  if (starts.empty()) return;
  starts.insert(header.start);
  uint64_t end = source.size();
  for (const uint64_t start : starts | std::views::reverse) {
    guarded([&] { read_partition_at(source, start, end); });
    end = std::min(end, start);
  }
  if (has_several_bodies_) edit_units_ = 0;
}

void Index::read_partition_at(const ByteSource& source, uint64_t start, uint64_t end) {
  std::optional<Klv> klv = read_klv(source, start);
  if (!klv || !is_partition(klv->kind) || klv->end > end) return;
  const Partition partition = read_partition(source, *klv);
  while ((klv = read_klv(source, klv->end)) && klv->start < end) {
    if (klv->kind == Kind::kIndexSegment && klv->end <= end)
      add_segment(LocalSet(klv->key, read_value(source, *klv)), source.size());
    if (!is_content(klv->kind)) continue;
    has_several_bodies_ |= !runs_.empty() && partition.body_id != body_id_;
    body_id_ = partition.body_id;
    runs_.emplace(partition.body_offset, Run{klv->start, end});
    return;
  }
}

void Index::add_segment(const LocalSet& set, uint64_t file_size) {
  constexpr size_t kOffsetInEntry = 3;
  const uint64_t first = set.number(kStartPosition).value_or(0);
  Segment segment{{}, static_cast<uint32_t>(set.number(kEditUnitBytes).value_or(0))};
  for (const Bytes entry : set.batch(kEntries)) {
    if (entry.size() >= kOffsetInEntry + 8)
      segment.offsets.push_back(number_of(entry.subspan(kOffsetInEntry, 8)));
  }
  uint64_t count = segment.offsets.size();
  if (count == 0 && segment.unit_bytes > 0 && first == 0) {
    count = set.number(kIndexDuration).value_or(0);
    // With no duration the size holds for the whole container.
    if (count == 0) count = file_size / segment.unit_bytes;
  }
  if (count == 0 || first >= kMaxFrames || count >= kMaxFrames - first) return;
  edit_units_ = std::max(edit_units_, first + count);
  segments_.emplace(first, std::move(segment));
}

std::optional<uint64_t> Index::locate(uint64_t edit_unit) const {
  const auto* found = edit_unit < edit_units_ ? at_or_before(segments_, edit_unit) : nullptr;
  if (found == nullptr) return std::nullopt;
  const auto& [first, segment] = *found;
  if (!segment.offsets.empty() && edit_unit - first >= segment.offsets.size()) return std::nullopt;
  const uint64_t offset =
      segment.offsets.empty() ? edit_unit * segment.unit_bytes : segment.offsets[edit_unit - first];
  const auto* run = at_or_before(runs_, offset);
  if (run == nullptr || offset - run->first >= run->second.end - run->second.start) return std::nullopt;
  return run->second.start + (offset - run->first);
}

std::optional<uint64_t> Index::edit_unit_at(uint64_t offset) const {
  const auto units = std::views::iota(uint32_t{0}, static_cast<uint32_t>(edit_units_));
  const auto after = std::ranges::partition_point(
      units, [&](uint64_t unit) { return locate(unit).value_or(UINT64_MAX) <= offset; });
  return after == units.begin() ? std::nullopt : std::optional<uint64_t>(after - units.begin() - 1);
}

}  // namespace j2kcuda::mxf
