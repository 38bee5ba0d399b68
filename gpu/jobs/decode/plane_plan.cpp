#include "jobs/decode/plane_plan.h"

#include "stages/transform/synthesis.h"

namespace j2kcuda {
namespace {

constexpr int64_t kPlaneColumnAlignment = 16;
constexpr uint64_t kPlaneAlignment = 128;

// One decomposition of a tile-component. Depth 0 is the output, which has no subbands of its own.
struct Stage {
  Rect bounds;  // Its LL band.
  Rect region;  // What is needed of that.
  Rect stored;  // What its planes hold.
  std::array<Rect, 4> needed{};
  bool narrow = true;
  std::array<uint64_t, 4> planes{};
  BlockMap map{};
};

// The stages of one tile-component, from the output down to the last that anything is needed of.
struct Pyramid {
  const TileComponent* component = nullptr;
  int levels = 0;  // Those left after the reduction.
  std::vector<Stage> stages;

  // The subband's place in the layout, if it is coded and not made by a deeper level.
  [[nodiscard]] std::optional<uint32_t> band(int depth, int orientation) const {
    if (orientation == 0) return depth == levels ? std::optional(component->first_band) : std::nullopt;
    return depth == 0 ? std::nullopt
                      : std::optional(component->first_band + 3 * (levels - depth) + orientation);
  }
};

Box box_from(const Rect& rect, int64_t x, int64_t y) {
  return {static_cast<int32_t>(rect.x0 - x), static_cast<int32_t>(rect.y0 - y),
          static_cast<int32_t>(rect.x1 - x), static_cast<int32_t>(rect.y1 - y)};
}

class Planner {
 public:
  Planner(const Layout& layout, const Rendering& rendering, PlanePlan& plan)
      : layout_(layout), rendering_(rendering), plan_(plan) {}

  // Plans one component of a tile, or its first three with their transform.
  void add(const TileComponent* components, uint32_t first, int count) {
    // The first of them that is wanted speaks for all, since they are of one size.
    for (int c = count - 1; c >= 0; --c) {
      if (c == count - 1 || !rendering_.components[first + c].region.empty())
        wanted_ = rendering_.components[first + c].region;
    }
    bool fused = true;
    for (int c = 0; c < count; ++c) {
      if (!trace(components[c], pyramids_[c])) return;
      fused = fused && pyramids_[c].levels > 0;
    }
    // One warp reads the last level of all three, at the same index in each plane.
    for (int c = 1; fused && c < 2 * count - 1; ++c) {
      Stage& stage = pyramids_[c % count].stages[1];
      const Stage& previous = pyramids_[(c - 1) % count].stages[1];
      stage.stored = stage.stored.unite(previous.stored);
      stage.narrow = stage.narrow && previous.narrow;
    }
    for (int c = 0; c < count; ++c) {
      Pyramid& pyramid = pyramids_[c];
      for (int depth = fused ? 1 : 0; depth < std::ssize(pyramid.stages); ++depth) allocate(pyramid, depth);
      for (int depth = fused ? 2 : 1; depth < std::ssize(pyramid.stages); ++depth)
        add_inner_level(pyramid, depth);
    }
    fused ? add_last_level(first, count) : add_store(first, count);
  }

 private:
  // Follows the wanted samples down through the levels. Returns false if the tile has none.
  bool trace(const TileComponent& component, Pyramid& pyramid) const {
    const auto reduce = static_cast<int>(rendering_.selection.reduce);
    pyramid.component = &component;
    pyramid.levels = component.levels - reduce;
    pyramid.stages.assign(1, {});
    Stage& output = pyramid.stages[0];
    output.bounds = component.area.reduce(reduce);
    output.stored = output.needed[0] = output.region = output.bounds.intersect(wanted_);
    if (output.region.empty()) return false;

    for (int depth = 0;; ++depth) {
      cover_blocks(pyramid, depth);
      const Stage& above = pyramid.stages.back();
      if (depth == pyramid.levels || above.region.empty()) return true;
      const Rect support = synthesis_support(above.region, above.bounds, component.reversible);
      Stage stage{above.bounds.reduce(1), support.subband(0), support.cells(1, 1)};
      for (int orientation = 0; orientation < 4; ++orientation)
        stage.needed[orientation] = support.subband(orientation);
      pyramid.stages.push_back(stage);
    }
  }

  // A block is decoded whole, so the planes must hold all of each that is needed.
  void cover_blocks(Pyramid& pyramid, int depth) const {
    Stage& stage = pyramid.stages[depth];
    for (int orientation = 0; orientation < 4; ++orientation) {
      const auto index = pyramid.band(depth, orientation);
      if (!index) continue;
      const Band& band = layout_.bands[*index];
      const Rect blocks = stage.needed[orientation].cells(band.block_width_log2, band.block_height_log2);
      stage.stored = stage.stored.unite(
          blocks.samples(band.block_width_log2, band.block_height_log2).intersect(band.area));
      if (orientation > 0 && plan_.is_deep_band[*index] != 0) stage.narrow = false;
    }
    stage.stored.x0 &= -kPlaneColumnAlignment;
    stage.stored.x1 = round_up(stage.stored.x1, kPlaneColumnAlignment);
  }

  // The kernel takes columns in pairs, so blocks of one column get no map.
  BlockMap add_map(const Rect& stored, const Band& band) {
    if (band.block_width_log2 == 0) return {};
    const Rect blocks = stored.cells(band.block_width_log2, band.block_height_log2);
    const Rect covered = blocks.samples(band.block_width_log2, band.block_height_log2);
    const auto first = static_cast<uint32_t>(plan_.block_maps.size());
    plan_.block_maps.resize(first + blocks.area());
    return {first,
            static_cast<uint32_t>(blocks.width()),
            static_cast<uint16_t>(stored.x0 - covered.x0),
            static_cast<uint16_t>(stored.y0 - covered.y0),
            band.block_width_log2,
            band.block_height_log2};
  }

  void allocate(Pyramid& pyramid, int depth) {
    Stage& stage = pyramid.stages[depth];
    if (depth > 0) stage.map = add_map(stage.stored, layout_.bands[*pyramid.band(depth, 1)]);
    const auto pitch = static_cast<uint32_t>(stage.stored.width());
    for (int orientation = 0; orientation < (depth == 0 ? 1 : 4); ++orientation) {
      const bool narrow = orientation > 0 && stage.narrow;
      const uint32_t row_bytes = pitch * (narrow ? 2 : 4);
      const uint64_t offset = stage.planes[orientation] =
          plan_.arena.take(uint64_t{row_bytes} * stage.stored.height(), kPlaneAlignment);
      // The kernel filters a single row against zeros in the subbands that have no row.
      if (stage.needed[orientation].height() == 0) plan_.fills.push_back({offset, row_bytes, row_bytes, 1});
      const auto index = pyramid.band(depth, orientation);
      if (!index || stage.needed[orientation].empty()) continue;
      const Band& band = layout_.bands[*index];
      plan_.target_of_band[*index] = static_cast<uint32_t>(plan_.targets.size());
      plan_.uses.push_back({*index,
                            stage.needed[orientation].cells(band.block_width_log2, band.block_height_log2),
                            stage.stored.x0, stage.stored.y0, orientation > 0 ? stage.map : BlockMap{}});
      plan_.targets.push_back({offset, pitch, band.step / 2, narrow, pyramid.component->reversible,
                               static_cast<uint8_t>(pyramid.component->roi_shift), band.orientation});
    }
  }

  // `output` is the rectangle that the level's output starts at.
  [[nodiscard]] LevelTask make_level(const Pyramid& pyramid, int depth, const Rect& output) const {
    const Stage& stage = pyramid.stages[depth];
    const Stage& above = pyramid.stages[depth - 1];
    const int64_t x = 2 * stage.stored.x0;
    const int64_t y = 2 * stage.stored.y0;
    LevelTask task{};
    for (int orientation = 0; orientation < 4; ++orientation) {
      task.planes[orientation] = stage.planes[orientation];
      const bool is_narrow = orientation > 0 && stage.narrow;
      task.scales[orientation] = is_narrow ? layout_.bands[*pyramid.band(depth, orientation)].step / 2 : 1;
    }
    task.stored = box_from(stage.stored, stage.stored.x0, stage.stored.y0);
    task.bounds = box_from(above.bounds, x, y);
    task.region = box_from(above.region, x, y);
    task.output_x = static_cast<int32_t>(output.x0 - x);
    task.output_y = static_cast<int32_t>(output.y0 - y);
    task.strip_height = choose_strip_height(above.region);
    task.map = stage.map;
    task.narrow = stage.narrow;
    return task;
  }

  // The second and third tasks of a fused level have no strips of their own.
  void push_level(int launch, const Pyramid& pyramid, LevelTask task, bool has_strips) {
    launch += pyramid.component->reversible ? 1 : 0;
    task.first_strip = plan_.strips[launch];
    if (has_strips) plan_.strips[launch] += count_strips(task);
    plan_.levels[launch].push_back(task);
  }

  void add_inner_level(const Pyramid& pyramid, int depth) {
    const Stage& above = pyramid.stages[depth - 1];
    LevelTask task = make_level(pyramid, depth, above.stored);
    task.output = above.planes[0];
    task.output_pitch = static_cast<uint32_t>(above.stored.width());
    push_level(2 * (kMaxLevels - depth), pyramid, task, true);
  }

  void add_last_level(uint32_t sink, int count) {
    for (int c = 0; c < count; ++c) {
      LevelTask task = make_level(pyramids_[c], 1, wanted_);
      task.output = sink;
      push_level(count == 3 ? kFirstTransformLaunch : kFirstStoreLaunch, pyramids_[c], task, c == 0);
    }
  }

  void add_store(uint32_t sink, int count) {
    const Rect& region = pyramids_[0].stages[0].region;
    StoreTask task{};
    for (int c = 0; c < count; ++c) {
      const Stage& stage = pyramids_[c].stages[0];
      task.pitches[c] = static_cast<uint32_t>(stage.stored.width());
      task.planes[c] = stage.planes[0] +
                       4 * ((region.y0 - stage.stored.y0) * task.pitches[c] + region.x0 - stage.stored.x0);
    }
    task.sink = sink;
    task.x = static_cast<int32_t>(region.x0 - wanted_.x0);
    task.y = static_cast<int32_t>(region.y0 - wanted_.y0);
    task.width = static_cast<int32_t>(region.width());
    task.height = static_cast<int32_t>(region.height());
    task.first_row = plan_.store_rows;
    task.components = static_cast<uint8_t>(count);
    task.reversible = pyramids_[0].component->reversible;
    plan_.store_rows += task.height;
    plan_.stores.push_back(task);
  }

  const Layout& layout_;
  const Rendering& rendering_;
  PlanePlan& plan_;
  Rect wanted_;
  std::array<Pyramid, 3> pyramids_;
};

}  // namespace

void PlanePlan::clear(const Layout& layout) {
  target_of_band.assign(layout.bands.size(), kUnused);
  uses.clear();
  targets.clear();
  fills.clear();
  block_maps.clear();
  for (std::vector<LevelTask>& launch : levels) launch.clear();
  strips.fill(0);
  stores.clear();
  store_rows = 0;
  arena = Arena();
}

void PlanePlan::build_for_coefficients(const Layout& layout) {
  clear(layout);
  for (uint32_t index = 0; index < layout.bands.size(); ++index) {
    const Band& band = layout.bands[index];
    if (band.area.empty()) continue;
    const int64_t x = band.area.x0 & -kPlaneColumnAlignment;
    const auto pitch = static_cast<uint32_t>(round_up(band.area.x1 - x, kPlaneColumnAlignment));
    target_of_band[index] = static_cast<uint32_t>(targets.size());
    uses.push_back({index, band.grid, x, band.area.y0});
    targets.push_back({.offset = arena.take(uint64_t{4} * pitch * band.area.height(), kPlaneAlignment),
                       .pitch = pitch,
                       .reversible = 1,
                       .orientation = band.orientation});
  }
}

// Headers allow for more bit-planes than a picture's fine details have. A classic block says how many of them
// it lacks. That number does not bound an HT block's values.
void PlanePlan::find_deep_bands(const Layout& layout, const FramePackets& packets) {
  is_deep_band.assign(layout.bands.size(), 0);
  const std::span blocks(packets.blocks);
  for (size_t i = 0; i < blocks.size();) {
    const uint32_t index = blocks[i].band;
    const Band& band = layout.bands[index];
    int planes = 0;
    for (; i < blocks.size() && blocks[i].band == index; ++i)
      planes = std::max(
          planes, band.planes - (blocks[i].coder == BlockCoder::kClassic ? blocks[i].missing_planes : 0));
    // Sixteen bits hold a sign, and for the 9/7 wavelet half a step too.
    if (planes > (layout.tile_components[band.tile_component].reversible ? 15 : 14)) is_deep_band[index] = 1;
  }
}

void PlanePlan::build(const Layout& layout, const Rendering& rendering, const FramePackets& packets) {
  clear(layout);
  find_deep_bands(layout, packets);
  Planner planner(layout, rendering, *this);
  const auto components = static_cast<uint32_t>(rendering.components.size());
  for (size_t tile = 0; tile < layout.tiles.size(); ++tile) {
    for (uint32_t c = 0; c < components;) {
      const int count = c == 0 && layout.tiles[tile].component_transform ? 3 : 1;
      planner.add(&layout.tile_components[tile * components + c], c, count);
      c += count;
    }
  }
}

void PlanePlan::relocate(uint64_t base) {
  for (BandTarget& target : targets) target.offset += base;
  for (ZeroFill& fill : fills) fill.offset += base;
  for (int launch = 0; launch < kLevelLaunches; ++launch) {
    for (LevelTask& task : levels[launch]) {
      for (uint64_t& plane : task.planes) plane += base;
      if (launch < kFirstStoreLaunch) task.output += base;
    }
  }
  for (StoreTask& task : stores) {
    for (uint64_t& plane : task.planes) plane += base;
  }
}

}  // namespace j2kcuda
