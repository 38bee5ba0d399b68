#include "jobs/decode/coded_plan.h"

#include <algorithm>

#include "runtime/error.h"
#include "runtime/host_copy.h"
#include "stages/blocks/scratch.h"

namespace j2kcuda {
namespace {

constexpr uint64_t kCodedBytesMargin = 16;
constexpr size_t kSharedCopyBytes = size_t{1} << 19;

// Of the runs laid end to end at `to`, copies the bytes from `begin` to `end`.
void copy_runs(std::span<const Bytes> runs, size_t begin, size_t end, uint8_t* to, bool for_device) {
  size_t start = 0;
  for (const Bytes run : runs) {
    const size_t first = std::max(start, begin);
    const size_t last = std::min(start + run.size(), end);
    if (first < last)
      (for_device ? copy_for_device : copy_for_host)(run.subspan(first - start, last - first), to + first);
    start += run.size();
  }
  finish_copies_for_device();
}

}  // namespace

CodedPlan::Parsed& CodedPlan::parse(const Header& header, uint32_t max_layers, const Rect& wanted) {
  thread_local Parsed parsed;
  read_packets(*header.layout, header.index, max_layers, wanted, parsed.packets);
  return parsed;
}

Arena CodedPlan::place_upload(const BlockList& list) {
  thread_local BlockSorter sorter;
  sorter.sort(list.tasks, list.coded_lengths, planes_.targets, sorted_blocks_);
  scratch_bytes_ = BlockSorter::group(sorted_blocks_, planes_.targets, groups_);
  tables_ = {};
  tables_.widest_ht_block = blocks_.widest_ht_block;
  Arena arena(sizeof(DecodeTables));
  arena.place(tables_.segment_lengths, blocks_.segment_lengths.size());
  arena.place(tables_.bands, planes_.targets.size());
  arena.place(tables_.blocks, sorted_blocks_.size());
  for (int path = 0; path < kBlockPaths; ++path) arena.place(tables_.groups[path], groups_[path].size());
  arena.place(tables_.fills, planes_.fills.size());
  arena.place(tables_.block_maps, planes_.block_maps.size());
  if (!is_fetched()) place_coded_bytes(arena);
  return arena;
}

void CodedPlan::place_coded_bytes(Arena& arena) {
  tables_.coded_bytes =
      arena.take(blocks_.coded_bytes + 2 * kCodedBytesMargin, kTableAlignment) + kCodedBytesMargin;
}

void CodedPlan::place_scratch(Arena& arena) {
  if (is_fetched()) place_coded_bytes(arena);
  const uint64_t scratch = arena.take(scratch_bytes_, kPlaneAlignment);
  for (std::vector<BlockGroup>& groups : groups_) {
    for (BlockGroup& group : groups) group.scratch += scratch;
  }
  tables_.unstuffed =
      arena.take(4 * magnitudes_start(blocks_.coded_bytes, blocks_.segment_lengths.size()), kTableAlignment);
}

void CodedPlan::write_blocks(uint8_t* to, uint8_t* base, uint32_t* fault_flag, WorkerPool* helpers) {
  const Workspace out(to);
  *out.at<DecodeTables>(0) = tables_;
  out.at<DecodeTables>(0)->fault_flag = fault_flag_ = fault_flag;
  *fault_flag = 0;
  statuses_.clear();
  std::ranges::copy(blocks_.segment_lengths, out[tables_.segment_lengths]);
  std::ranges::copy(planes_.targets, out[tables_.bands]);
  std::ranges::copy(sorted_blocks_, out[tables_.blocks]);
  for (int path = 0; path < kBlockPaths; ++path) std::ranges::copy(groups_[path], out[tables_.groups[path]]);
  std::ranges::copy(planes_.fills, out[tables_.fills]);
  copy_for_host(planes_.block_maps, out[tables_.block_maps]);
  if (is_fetched()) return;
  auto* coded = out.at<uint8_t>(tables_.coded_bytes);
  const size_t part = helpers != nullptr ? kSharedCopyBytes : std::max<size_t>(blocks_.coded_bytes, 1);
  const auto copy_part = [&](size_t index) {
    copy_runs(blocks_.runs, index * part, (index + 1) * part, coded, base != to);
  };
  helpers != nullptr ? helpers->share((blocks_.coded_bytes + part - 1) / part, copy_part) : copy_part(0);
}

Job::Needs CodedPlan::needs() const {
  uint32_t warps = 0;
  for (const Table<BlockGroup>& path : tables_.groups) warps += path.count;
  return {upload_bytes_, workspace_bytes_, warps, tables_.groups[kClassicPath].count,
          is_fetched() ? blocks_.coded_bytes : 0};
}

void CodedPlan::fetch(DeviceQueue& queue, uint8_t* workspace) const {
  if (is_fetched()) queue.copy(workspace + tables_.coded_bytes, blocks_.runs[0].data(), blocks_.coded_bytes);
}

size_t CodedPlan::download_faults(DeviceQueue& queue, const uint8_t* workspace) {
  if (*fault_flag_ == 0) return 0;
  statuses_.resize(tables_.statuses.count);
  const size_t bytes = statuses_.size() * sizeof(BlockStatus);
  queue.copy(statuses_.data(), workspace + tables_.statuses.offset, bytes);
  return bytes;
}

void CodedPlan::read_faults(Workspace frame) {
  if (*fault_flag_ != 0)
    statuses_.assign(frame[tables_.statuses], frame[tables_.statuses] + tables_.statuses.count);
}

Status CodedPlan::verdict(const Layout& layout) const {
  std::string damage = blocks_.damage;
  const auto is_faulty = [](const BlockStatus& status) { return status.fault != BlockFault::kNone; };
  if (const auto first = std::ranges::find_if(statuses_, is_faulty); first != statuses_.end()) {
    const BlockTask& task = sorted_blocks_[first - statuses_.begin()];
    const BandUse& use = planes_.uses[task.band];
    const uint32_t pitch = planes_.targets[task.band].pitch;
    damage +=
        concat(damage.empty() ? "" : "; ",
               block_place(layout, use.band, use.x + task.position % pitch, use.y + task.position / pitch),
               ": ", describe_fault(first->fault));
    if (const auto others = std::ranges::count_if(statuses_, is_faulty) - 1; others > 0) {
      damage += concat(" (and ", others, " more damaged blocks)");
    }
  }
  return {damage.empty() ? StatusCode::kOk : StatusCode::kDamaged, damage};
}

}  // namespace j2kcuda
