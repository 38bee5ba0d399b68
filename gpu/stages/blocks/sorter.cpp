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

// Rises with the length, by an eighth of an octave, to at most 127.
uint32_t length_class(uint32_t length) {
  length = std::min(length, 0xFFFFU);
  const int shift = std::max(static_cast<int>(std::bit_width(length)) - 4, 0);
  return 8 * shift + (length >> shift);
}

// Sixteen bits, which keep the blocks of each path together. The most work comes first, since the slowest
// warp ends a launch.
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

// A radix sort in two rounds. The second moves the tasks.
J2K_HOT void sort_by_work(std::span<const BlockTask> blocks, const uint32_t* coded_lengths,
                          const BandTarget* bands, uint16_t* orders, uint32_t* by_low_byte,
                          BlockTask* sorted) {
  std::array<uint32_t, 256> next_low{};
  std::array<uint32_t, 256> next_high{};
  for (size_t i = 0; i < blocks.size(); ++i) {
    const uint32_t order = work_order(blocks[i], coded_lengths[i], bands[blocks[i].band]);
    orders[i] = static_cast<uint16_t>(order);
    ++next_low[order & 255];
    ++next_high[order >> 8];
  }
  std::exclusive_scan(next_low.begin(), next_low.end(), next_low.begin(), 0U);
  std::exclusive_scan(next_high.begin(), next_high.end(), next_high.begin(), 0U);
  for (uint32_t i = 0; i < blocks.size(); ++i) by_low_byte[next_low[orders[i] & 255]++] = i;
  for (const uint32_t i : std::span(by_low_byte, blocks.size()))
    sorted[next_high[orders[i] >> 8]++] = blocks[i];
}

}  // namespace

void BlockSorter::sort(std::span<const BlockTask> blocks, std::span<const uint32_t> coded_lengths,
                       std::span<const BandTarget> bands, std::vector<BlockTask>& sorted) {
  orders_.resize(blocks.size());
  indices_.resize(blocks.size());
  sorted.resize(blocks.size());
  sort_by_work(blocks, coded_lengths.data(), bands.data(), orders_.data(), indices_.data(), sorted.data());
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
    const auto is_on_path = [&](const BlockTask& task) { return path_of(task, bands[task.band]) == path; };
    size_t end = std::min(first + kWarpSize, sorted.size());
    // The blocks of a path lie together.
    while (!is_on_path(sorted[end - 1])) --end;
    for (const BlockTask& task : sorted.subspan(first, end - first)) {
      units = std::max(units, path == kClassicPath ? classic_units(task) : ht_units(task));
      passes = std::max<int>(passes, task.passes);
      width = std::max<uint32_t>(width, task.width);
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
