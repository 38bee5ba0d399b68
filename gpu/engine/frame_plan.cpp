#include "engine/frame_plan.h"

#include <algorithm>
#include <cstring>

#include "blocks/scratch.h"
#include "runtime/error.h"
#include "runtime/host_copy.h"

namespace j2kcuda {
namespace {

constexpr uint64_t kPlaneAlignment = 256;
constexpr size_t kPitchAlignment = 32;
constexpr uint64_t kCodedBytesMargin = 16;

// The part of the reference grid whose tiles hold any wanted sample.
Rect wanted_area(const Canvas& canvas, const Rendering& rendering) {
  Rect area;
  for (size_t c = 0; c < canvas.components.size(); ++c) {
    const Rect& region = rendering.components[c].region;
    const int64_t dx = int64_t{canvas.components[c].dx} << rendering.selection.reduce;
    const int64_t dy = int64_t{canvas.components[c].dy} << rendering.selection.reduce;
    if (!region.empty())
      area = area.unite({region.x0 * dx, region.y0 * dy, (region.x1 - 1) * dx + 1, (region.y1 - 1) * dy + 1});
  }
  return area;
}

void place_planes(Arena& arena, std::span<const PlaneShape> shapes,
                  std::vector<FramePlan::StagedPlane>& planes) {
  planes.clear();
  for (const PlaneShape& shape : shapes) {
    const size_t pitch = round_up(shape.row_bytes, kPitchAlignment);
    planes.push_back({arena.take(pitch * shape.rows, kPlaneAlignment), pitch});
  }
}

Sink make_sink(const Component& component, const ComponentOutput& output, Surface::Plane plane) {
  const int32_t half_range = 1 << (component.depth - 1);
  return {plane.data + output.place.offset,
          static_cast<int64_t>(plane.pitch),
          output.place.step,
          output.bytes,
          -half_range,
          half_range - 1,
          component.is_signed && output.keeps_sign ? 0 : half_range,
          std::max(output.place.shift, 0),
          std::max(-output.place.shift, 0)};
}

}  // namespace

void check_reduction(const Layout& layout, const Selection& selection) {
  if (selection.reduce > static_cast<uint32_t>(layout.fewest_levels)) {
    fail(StatusCode::kBadArgument, "cannot reduce by ", selection.reduce, " levels: the picture has only ",
         layout.fewest_levels);
  }
}

void FramePlan::build(const DecodeRequest& request, bool stage_output) {
  // Needed only until the plan is made, so each worker keeps them, in its own cache.
  thread_local FramePackets packets;
  thread_local BlockList list;
  thread_local BlockScheduler scheduler;
  const Layout& layout = *request.header.layout;
  const Rendering& rendering = *request.rendering;
  const Selection& selection = rendering.selection;
  check_reduction(layout, selection);
  read_packets(layout, request.header.index, selection.max_layers == 0 ? UINT32_MAX : selection.max_layers,
               wanted_area(layout.size.canvas, rendering), packets);
  planes_.build(layout, rendering);
  blocks_.build(layout, packets, planes_, list);
  scheduler.sort(list.tasks, list.coded_lengths, planes_.targets, sorted_blocks_);
  lay_out(rendering, stage_output);
}

void FramePlan::lay_out(const Rendering& rendering, bool stage_output) {
  tables_ = {};
  tables_.store_rows = planes_.store_rows;
  tables_.widest_ht_block = blocks_.widest_ht_block;
  for (int launch = 0; launch < kLevelLaunches; ++launch) {
    tables_.launch_begin[launch + 1] =
        tables_.launch_begin[launch] + static_cast<uint32_t>(planes_.levels[launch].size());
    tables_.launch_strips[launch] = planes_.strips[launch];
  }
  const uint64_t scratch_bytes = BlockScheduler::group(sorted_blocks_, planes_.targets, groups_);

  Arena arena(sizeof(FrameTables));
  arena.place(tables_.segment_lengths, blocks_.segment_lengths.size());
  arena.place(tables_.bands, planes_.targets.size());
  arena.place(tables_.blocks, sorted_blocks_.size());
  for (int path = 0; path < kBlockPaths; ++path) arena.place(tables_.groups[path], groups_[path].size());
  arena.place(tables_.fills, planes_.fills.size());
  arena.place(tables_.sinks, rendering.components.size());
  arena.place(tables_.levels, tables_.launch_begin[kLevelLaunches]);
  arena.place(tables_.stores, planes_.stores.size());
  if (rendering.conversion) {
    tables_.conversion = arena.take(sizeof(Conversion), kTableAlignment);
    tables_.conversion_cells =
        static_cast<uint32_t>(rendering.conversion->cell_columns()) * rendering.conversion->cell_rows();
    conversion_tables_ = arena.take(rendering.tables.size() * sizeof(float), kTableAlignment);
  }
  tables_.coded_bytes =
      arena.take(blocks_.coded_bytes + 2 * kCodedBytesMargin, kTableAlignment) + kCodedBytesMargin;
  upload_bytes_ = arena.end();

  arena.place(tables_.statuses, sorted_blocks_.size());
  const uint64_t scratch = arena.take(scratch_bytes, kPlaneAlignment);
  for (std::vector<BlockGroup>& groups : groups_) {
    for (BlockGroup& group : groups) group.scratch += scratch;
  }
  if (blocks_.widest_ht_block > 0) {
    tables_.ht_magnitudes = arena.take(
        4 * magnitudes_start(blocks_.coded_bytes, blocks_.segment_lengths.size()), kTableAlignment);
  }
  planes_.relocate(arena.take(planes_.arena.end(), kPlaneAlignment));
  place_planes(arena, rendering.intermediate_planes, intermediate_);
  place_planes(arena, stage_output ? rendering.planes : std::span<const PlaneShape>(), staged_output_);
  workspace_bytes_ = arena.end();
}

void FramePlan::write(const DecodeRequest& request, uint8_t* to, uint8_t* base, uint32_t* fault_flag) const {
  const Workspace out(to);
  *out.at<FrameTables>(0) = tables_;
  out.at<FrameTables>(0)->fault_flag = fault_flag;
  *fault_flag = 0;
  std::ranges::copy(blocks_.segment_lengths, out[tables_.segment_lengths]);
  std::ranges::copy(planes_.targets, out[tables_.bands]);
  std::ranges::copy(sorted_blocks_, out[tables_.blocks]);
  for (int path = 0; path < kBlockPaths; ++path) std::ranges::copy(groups_[path], out[tables_.groups[path]]);
  std::ranges::copy(planes_.fills, out[tables_.fills]);
  std::ranges::copy(planes_.stores, out[tables_.stores]);
  LevelTask* level = out[tables_.levels];
  for (const std::vector<LevelTask>& launch : planes_.levels) level = std::ranges::copy(launch, level).out;
  write_outputs(request, out, base);
  auto* coded = out.at<uint8_t>(tables_.coded_bytes);
  for (const Bytes run : blocks_.runs) {
    base == to ? copy_for_host(run, coded) : copy_for_device(run, coded);
    coded += run.size();
  }
  finish_copies_for_device();
}

void FramePlan::write_outputs(const DecodeRequest& request, Workspace to, uint8_t* base) const {
  const Rendering& rendering = *request.rendering;
  const auto in_workspace = [&](const StagedPlane& plane) {
    return Surface::Plane{base + plane.offset, plane.pitch};
  };
  const auto output_plane = [&](int plane) {
    return staged_output_.empty() ? request.surface.planes[plane] : in_workspace(staged_output_[plane]);
  };
  for (size_t c = 0; c < rendering.components.size(); ++c) {
    const ComponentOutput& output = rendering.components[c];
    Sink& sink = to[tables_.sinks][c] = {};
    if (output.region.empty()) continue;
    sink = make_sink(request.header.layout->size.canvas.components[c], output,
                     rendering.conversion ? in_workspace(intermediate_[output.place.plane])
                                          : output_plane(output.place.plane));
  }
  if (!rendering.conversion) return;

  Conversion conversion = *rendering.conversion;
  const auto bind = [&](SourceChannel& source) {
    if (source.bytes == 0) return;
    const StagedPlane& plane = intermediate_[source.offset];
    source.offset = plane.offset;
    source.pitch = static_cast<uint32_t>(plane.pitch);
  };
  std::ranges::for_each(conversion.colours, bind);
  bind(conversion.alpha);
  for (size_t c = 0; c < rendering.conversion_places.size(); ++c) {
    const std::optional<SamplePlace>& place = rendering.conversion_places[c];
    if (!place) continue;
    const Surface::Plane plane = output_plane(place->plane);
    conversion.outputs[c].data = plane.data + place->offset;
    conversion.outputs[c].pitch = static_cast<int64_t>(plane.pitch);
  }
  conversion.tables = conversion_tables_;
  *to.at<Conversion>(tables_.conversion) = conversion;
  std::ranges::copy(rendering.tables, to.at<float>(conversion_tables_));
}

Status FramePlan::verdict(const Layout& layout, std::span<const BlockStatus> statuses) const {
  std::string damage = blocks_.damage;
  const auto is_faulty = [](const BlockStatus& status) { return status.fault != BlockFault::kNone; };
  if (const auto first = std::ranges::find_if(statuses, is_faulty); first != statuses.end()) {
    const BlockTask& task = sorted_blocks_[first - statuses.begin()];
    const BandUse& use = planes_.uses[task.band];
    const uint32_t pitch = planes_.targets[task.band].pitch;
    damage +=
        concat(damage.empty() ? "" : "; ",
               block_place(layout, use.band, use.x + task.position % pitch, use.y + task.position / pitch),
               ": ", describe(first->fault));
    if (const auto others = std::ranges::count_if(statuses, is_faulty) - 1; others > 0) {
      damage += concat(" (and ", others, " more damaged blocks)");
    }
  }
  return {damage.empty() ? StatusCode::kOk : StatusCode::kDamaged, damage};
}

}  // namespace j2kcuda
