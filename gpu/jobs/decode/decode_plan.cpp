#include "jobs/decode/decode_plan.h"

#include <algorithm>

#include "runtime/error.h"

namespace j2kcuda {
namespace {

constexpr size_t kPitchAlignment = 32;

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

void check_reduction(const Layout& layout, const Selection& selection) {
  if (selection.reduce > static_cast<uint32_t>(layout.fewest_levels)) {
    fail(StatusCode::kBadArgument, "cannot reduce by ", selection.reduce, " levels: the picture has only ",
         layout.fewest_levels);
  }
}

void DecodePlan::build(const DecodeRequest& request, bool stage_output) {
  const Layout& layout = *request.header.layout;
  const Rendering& rendering = *request.rendering;
  const Selection& selection = rendering.selection;
  check_reduction(layout, selection);
  Parsed& parsed = parse(request.header, selection.max_layers == 0 ? UINT32_MAX : selection.max_layers,
                         wanted_area(layout.size.canvas, rendering));
  planes_.build(layout, rendering, parsed.packets);
  blocks_.wants_one_run = request.is_pinned;
  blocks_.build(layout, parsed.packets, planes_, parsed.list);
  lay_out(parsed.list, rendering, stage_output);
}

void DecodePlan::place_planes(Arena& arena, std::span<const PlaneShape> shapes,
                              std::vector<StagedPlane>& planes) {
  planes.clear();
  for (const PlaneShape& shape : shapes) {
    const size_t pitch = round_up(shape.row_bytes, kPitchAlignment);
    planes.push_back({arena.take(pitch * shape.rows, kPlaneAlignment), pitch});
  }
}

void DecodePlan::lay_out(const BlockList& list, const Rendering& rendering, bool stage_output) {
  Arena arena = place_upload(list);
  tables_.store_rows = planes_.store_rows;
  for (int launch = 0; launch < kLevelLaunches; ++launch) {
    tables_.launch_begin[launch + 1] =
        tables_.launch_begin[launch] + static_cast<uint32_t>(planes_.levels[launch].size());
    tables_.launch_strips[launch] = planes_.strips[launch];
  }
  arena.place(tables_.sinks, rendering.components.size());
  arena.place(tables_.levels, tables_.launch_begin[kLevelLaunches]);
  arena.place(tables_.stores, planes_.stores.size());
  const std::optional<ConversionPlan>& conversion = rendering.conversion;
  conversion_offset_ = conversion ? arena.take(conversion->table_bytes(), kTableAlignment) : 0;
  bands_offset_ = rendering.bands ? arena.take(rendering.bands->table_bytes(), kTableAlignment) : 0;
  upload_bytes_ = arena.end();

  arena.place(tables_.statuses, tables_.blocks.count);
  place_scratch(arena);
  planes_.relocate(arena.take(planes_.arena.end(), kPlaneAlignment));
  place_planes(arena, rendering.intermediate_planes, intermediate_);
  conversion_scratch_ = conversion ? arena.take(conversion->scratch_bytes(), ConversionPlan::kAlignment) : 0;
  place_planes(arena, stage_output ? rendering.planes : std::span<const PlaneShape>(), staged_output_);
  workspace_bytes_ = arena.end();
}

void DecodePlan::write(const DecodeRequest& request, uint8_t* to, uint8_t* base, uint32_t* fault_flag,
                       WorkerPool* helpers) {
  const Workspace out(to);
  std::ranges::copy(planes_.stores, out[tables_.stores]);
  LevelTask* level = out[tables_.levels];
  for (const std::vector<LevelTask>& launch : planes_.levels) level = std::ranges::copy(launch, level).out;
  write_outputs(request, out, base);
  write_blocks(to, base, fault_flag, helpers);
}

void DecodePlan::write_outputs(const DecodeRequest& request, Workspace to, uint8_t* base) const {
  const Rendering& rendering = *request.rendering;
  const auto in_workspace = [&](const StagedPlane& plane) {
    return Surface::Plane{base + plane.offset, plane.pitch};
  };
  const auto output_plane = [&](int plane) {
    return staged_output_.empty() ? request.surface.planes[plane] : in_workspace(staged_output_[plane]);
  };
  const auto intermediate_plane = [&](int plane) { return in_workspace(intermediate_[plane]); };
  for (size_t c = 0; c < rendering.components.size(); ++c) {
    const ComponentOutput& output = rendering.components[c];
    Sink& sink = to[tables_.sinks][c] = {};
    if (output.region.empty()) continue;
    sink = make_sink(request.header.layout->size.canvas.components[c], output,
                     rendering.conversion || rendering.bands ? intermediate_plane(output.place.plane)
                                                             : output_plane(output.place.plane));
  }
  if (rendering.bands)
    rendering.bands->write(to.at<uint8_t>(bands_offset_), intermediate_plane, output_plane);
  if (!rendering.conversion) return;
  rendering.conversion->write(
      to.at<uint8_t>(conversion_offset_), base + conversion_scratch_, intermediate_plane,
      [&](int plane) { return rendering.bands ? intermediate_plane(plane) : output_plane(plane); });
}

}  // namespace j2kcuda
