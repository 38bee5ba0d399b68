#include "jobs/transcode/recode_plan.h"

#include <algorithm>

#include "runtime/error.h"
#include "stages/blocks/block_view.h"
#include "stages/blocks/encoding.h"
#include "stages/blocks/scratch.h"

namespace j2kcuda {

void RecodePlan::build(const Header& source, bool to_ht) {
  const Layout& layout = *source.layout;
  Parsed& parsed = parse(source, UINT32_MAX, layout.size.canvas.area);
  planes_.build_for_coefficients(layout);
  blocks_.build(layout, parsed.packets, planes_, parsed.list);
  planes_.fills.clear();  // A block with no data is never read.
  encoder_ = {.high_throughput = to_ht, .layers = 1};
  bit_planes_.clear();
  encoded_.clear();
  endings_.clear();
  origins_.clear();
  loss_.clear();
  BlockTask* task = parsed.list.tasks.data();
  for (size_t i = 0; i < parsed.packets.blocks.size(); ++i) {
    if (parsed.list.has_task[i] != 0) add_block(layout, parsed.packets.blocks[i], *task++);
  }
  lay_out(parsed.list);
}

// The two coders' significance and refinement passes reach the same samples in the same plane. So a
// block ends alike in both: at a cleanup pass, and then as many of those two as it had.
void RecodePlan::add_block(const Layout& layout, const CodedBlock& coded, BlockTask& task) {
  const Band& band = layout.bands[coded.band];
  Origin origin{
      static_cast<uint32_t>(band.first_block + coded.row * (band.grid.x1 - band.grid.x0) + coded.column),
      coded.band, 0};
  const bool is_ht = (task.style & kHighThroughput) != 0;
  constexpr int kMostPasses = 3 * kMaxBlockPlanes - 2;
  if (task.passes > kMostPasses) {
    note_loss(layout, origin,
              concat("it has more than the ", kMaxBlockPlanes, " bit-planes that can be coded again"));
    task.passes = kMostPasses;
  }
  const int refinement_passes = (task.passes - 1) % 3;
  const int lowest = last_plane(task, task.passes);
  // A classic decoder must still see that its block was cut, to forgive a cut segmentation symbol.
  origin.planes_left_out = is_ht ? lowest : std::max(lowest - 1, 0);
  task.first_plane = static_cast<uint8_t>(task.first_plane - origin.planes_left_out);
  task.exponent_limit =
      std::min<uint8_t>(task.exponent_limit, kMaxBlockPlanes - (is_ht ? task.first_plane : 0));
  const int planes = is_ht ? task.exponent_limit + task.first_plane : decoded_planes(task.passes);
  bit_planes_.push_back(static_cast<uint8_t>(planes));
  encoder_.has_refinement |= refinement_passes > 0;

  const BandTarget& target = planes_.targets[task.band];
  EncodeBlock& block =
      encoded_.emplace_back(EncodeBlock{.samples = target.offset + uint64_t{4} * task.position,
                                        .pitch = target.pitch,
                                        .width = task.width,
                                        .height = task.height,
                                        .orientation = band.orientation});
  block.capacity = slot_capacity(block, planes, encoder_.high_throughput);
  endings_.push_back({static_cast<uint8_t>(task.first_plane - (task.passes - 1) / 3),
                      static_cast<uint8_t>(refinement_passes), (task.style & kVerticallyCausal) != 0});
  origins_.push_back(origin);
}

void RecodePlan::lay_out(const BlockList& list) {
  const size_t count = encoded_.size();
  encoder_offset_ = place_upload(list).take(0, kPlaneAlignment);
  encoder_groups_.resize(encoder_.high_throughput ? 0 : ceil_div(std::ssize(encoded_), kWarpSize));
  Arena encoding(sizeof(EncodeTables));  // Counted from the encoder's tables.
  encoding.place(encoder_.blocks, count);
  encoding.place(encoder_.groups, encoder_groups_.size());
  encoder_.endings = encoding.take(count * sizeof(BlockEnding), kTableAlignment);
  upload_bytes_ = encoder_offset_ + encoding.end();
  tables_.statuses = {encoder_offset_ + encoding.take(count * sizeof(BlockStatus), kTableAlignment),
                      tables_.blocks.count};

  // The decoders are done before the encoders start, so the scratch memory of one lies over the other's.
  Arena decoding(encoder_offset_ + encoding.end());
  place_scratch(decoding);
  uint64_t slot_bytes = 0;
  for (EncodeBlock& block : encoded_) {
    block.slot = encoding.take(block.capacity, 4);
    slot_bytes += block.capacity;
  }
  const uint64_t scratch =
      encoding.take(group_for_encoding(encoded_, bit_planes_, encoder_groups_), kPlaneAlignment);
  for (BlockGroup& group : encoder_groups_) group.scratch += scratch;
  encoder_.offsets = encoding.take(4 * count, kPlaneAlignment);
  encoding = Arena(std::max(encoding.end(), decoding.end() - encoder_offset_));

  encoder_.records = encoding.take(count * sizeof(BlockRecord), kPlaneAlignment);
  encoder_.cleanup_bytes = encoding.take(count * sizeof(uint16_t), kTableAlignment);
  // Likewise the bodies are gathered when the coefficients are no longer needed.
  encoder_.bodies = encoding.take(std::max(planes_.arena.end(), slot_bytes), kPlaneAlignment);
  for (EncodeBlock& block : encoded_) block.samples += encoder_.bodies;
  planes_.relocate(encoder_offset_ + encoder_.bodies);
  workspace_bytes_ = encoder_offset_ + encoding.end();
}

Job::Needs RecodePlan::needs_of_both_coders() const {
  Job::Needs needs = CodedPlan::needs();
  needs.spreadable_warps = std::max(needs.spreadable_warps, encoder_.groups.count);
  return needs;
}

void RecodePlan::write(uint8_t* to, uint8_t* base, uint32_t* fault_flag, EncodeReport* report) {
  const Workspace out(to + encoder_offset_);
  encoder_.host_report = report;
  encode_tables(out) = encoder_;
  std::ranges::copy(encoded_, out[encoder_.blocks]);
  std::ranges::copy(encoder_groups_, out[encoder_.groups]);
  std::ranges::copy(endings_, out.at<BlockEnding>(encoder_.endings));
  write_blocks(to, base, fault_flag);
}

CodedBlocks RecodePlan::list_results(const Layout& layout, const uint8_t* download) {
  thread_local std::vector<BlockRecord> records;
  thread_local std::vector<uint32_t> offsets;
  thread_local std::vector<uint16_t> cleanup_bytes;
  records.assign(layout.blocks, {});
  offsets.resize(layout.blocks);
  cleanup_bytes.resize(layout.blocks);
  const auto* written = reinterpret_cast<const BlockRecord*>(download);
  const auto* cleanups =
      reinterpret_cast<const uint16_t*>(download + (encoder_.cleanup_bytes - encoder_.records));
  uint32_t offset = 0;
  for (size_t i = 0; i < origins_.size(); offset += written[i++].bytes) {
    const Origin& origin = origins_[i];
    const int planes = written[i].planes + origin.planes_left_out;
    if (planes > layout.bands[origin.band].planes) {
      note_loss(layout, origin,
                "a magnitude needs more bit-planes than its subband has (T.800 E.1), so it is left out");
      continue;
    }
    records[origin.block] = {written[i].bytes, written[i].passes, static_cast<uint8_t>(planes)};
    offsets[origin.block] = offset;
    cleanup_bytes[origin.block] = cleanups[i];
  }
  return {records.data(), download + (encoder_.bodies - encoder_.records), offsets.data(),
          encoder_.high_throughput ? cleanup_bytes.data() : nullptr};
}

void RecodePlan::note_loss(const Layout& layout, const Origin& origin, const std::string& what) {
  if (!loss_.empty()) return;
  const Band& band = layout.bands[origin.band];
  const int64_t index = origin.block - band.first_block;
  loss_ = concat(
      block_place(layout, origin.band, (band.grid.x0 + index % band.grid.width()) << band.block_width_log2,
                  (band.grid.y0 + index / band.grid.width()) << band.block_height_log2),
      ": ", what);
}

}  // namespace j2kcuda
