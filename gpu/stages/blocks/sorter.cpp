#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "stages/blocks/decoding.h"
#include "stages/blocks/scratch.h"

namespace j2kcuda {
namespace {

BlockPath path_of(const BlockTask& task, const BandTarget& band) {
  return (task.style & kHighThroughput) == 0 ? kClassicPath
         : is_plain_ht(task, band)           ? kPlainHtPath
                                             : kGeneralHtPath;
}

constexpr size_t kLongestRun = 0xFFFF;

bool is_like_ht(const BlockTask& a, const BlockTask& b) {
  return a.band == b.band && a.width == b.width && a.height == b.height && a.passes == b.passes &&
         (a.style & b.style & kHighThroughput) != 0;
}

// Rises with the length, by an eighth of an octave, to at most 127.
uint32_t length_class(uint32_t length) {
  length = std::min(length, 0xFFFFU);
  const int shift = std::max(static_cast<int>(std::bit_width(length)) - 4, 0);
  return 8 * shift + (length >> shift);
}

// Sixteen bits. The most work comes first, since the slowest warp ends a launch.
uint32_t work_order(const BlockTask& task, uint32_t coded_length, const BandTarget& band) {
  if (path_of(task, band) != kClassicPath) {
    // Lanes keep in step if they take the same path through blocks of the same shape.
    const uint32_t path = is_plain_ht(task, band) ? 2 : task.passes == 1 ? 1 : 0;
    const uint32_t columns = std::min((task.width + 3) / 4, 63);
    const uint32_t rows = std::min((task.height + 1) / 2, 127);
    return 0x8000 | path << 13 | (63 - columns) << 7 | (127 - rows);
  }
  // Lanes meet at every unit of every pass, so the pass count matters more than the length.
  const uint32_t is_small = classic_units(task) <= 8 ? 1 : 0;
  return is_small << 14 | (127 - std::min<uint32_t>(task.passes, 127)) << 7 |
         (127 - length_class(coded_length));
}

void sort_by_byte(const std::vector<uint64_t>& from, int shift, std::vector<uint64_t>& to) {
  std::array<uint32_t, 256> next{};
  for (const uint64_t key : from) ++next[key >> shift & 255];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (const uint64_t key : from) to[next[key >> shift & 255]++] = key;
}

}  // namespace

void BlockSorter::sort(std::span<const BlockTask> blocks, std::span<const uint32_t> coded_lengths,
                       std::span<const BandTarget> bands, std::vector<BlockTask>& sorted) {
  // Runs of like HT blocks are sorted as one.
  keys_.clear();
  for (size_t first = 0, end = 0; first < blocks.size(); first = end) {
    for (end = first + 1;
         end < std::min(blocks.size(), first + kLongestRun) && is_like_ht(blocks[first], blocks[end]);)
      ++end;
    keys_.push_back(
        uint64_t{end - first} << 48 |
        uint64_t{work_order(blocks[first], coded_lengths[first], bands[blocks[first].band])} << 32 | first);
  }
  spare_keys_.resize(keys_.size());
  sort_by_byte(keys_, 32, spare_keys_);
  sort_by_byte(spare_keys_, 40, keys_);
  sorted.resize(blocks.size());
  BlockTask* next = sorted.data();
  for (const uint64_t key : keys_) {
    for (const BlockTask& task : blocks.subspan(static_cast<uint32_t>(key), key >> 48)) *next++ = task;
  }
}

uint64_t BlockSorter::group(std::span<const BlockTask> sorted, std::span<const BandTarget> bands,
                            BlockGroups& groups) {
  for (std::vector<BlockGroup>& list : groups) list.clear();
  uint64_t scratch = 0;
  for (size_t first = 0; first < sorted.size();) {
    const BlockPath path = path_of(sorted[first], bands[sorted[first].band]);
    int units = 0;
    int passes = 0;
    uint32_t width = 0;
    size_t end = first;
    for (; end < std::min(first + kWarpSize, sorted.size()); ++end) {
      if (end > first && is_like_ht(sorted[end - 1], sorted[end])) continue;
      if (path_of(sorted[end], bands[sorted[end].band]) != path) break;
      units = std::max(units, path == kClassicPath ? classic_units(sorted[end]) : ht_units(sorted[end]));
      passes = std::max<int>(passes, sorted[end].passes);
      width = std::max<uint32_t>(width, sorted[end].width);
    }
    groups[path].push_back({scratch, static_cast<uint32_t>(first), static_cast<uint8_t>(end - first),
                            static_cast<uint8_t>(ht_row_lanes(width)), static_cast<uint16_t>(units)});
    scratch += kUnitBytes * (path == kClassicPath ? kFirstPlaneArray + decoded_planes(passes) : 1) * units *
               kWarpSize;
    first = end;
  }
  return scratch;
}

}  // namespace j2kcuda
