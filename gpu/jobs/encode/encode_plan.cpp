#include "jobs/encode/encode_plan.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "jobs/surface_upload.h"
#include "runtime/arena.h"
#include "runtime/error.h"
#include "stages/blocks/classic/encode_tables.h"
#include "stages/blocks/encoding.h"
#include "stages/transform/analysis.h"

namespace j2kcuda {
namespace {

constexpr uint64_t kAlignment = 256;
// With fewer, the last round of HT coding has too few to make up for the estimates' errors.
constexpr uint32_t kFewestEstimatedBlocks = 512;

// What an error in a component adds to the squared error of R, G and B together, after the irreversible
// and the reversible component transform.
constexpr double kMixedEnergies[2][3] = {{3, 3.258414, 2.475594}, {3, 0.6875, 0.6875}};

// The wavelet tasks and blocks of all tile-components, with planes at offsets from 0.
class SubbandPlanner {
 public:
  explicit SubbandPlanner(const CodestreamForm& form) : layout_(form.layout), parameters_(form.parameters) {
    for (int i = 0; i < 4 * (parameters_.style.levels + 1); ++i)
      energies_.push_back(synthesis_energy(parameters_.style.reversible, i / 4, i % 4));
    blocks.resize(layout_.blocks);
    planes.resize(layout_.blocks);
    for (size_t i = 0; i < layout_.tile_components.size(); ++i) {
      add(layout_.tile_components[i], static_cast<int>(i % parameters_.canvas.components.size()));
    }
  }

  Arena arena;
  std::array<std::vector<AnalysisTask>, kMaxEncodedLevels> levels;
  std::array<uint32_t, kMaxEncodedLevels> strips{};
  std::vector<EncodeBlock> blocks;
  std::vector<uint8_t> planes;  // Of each block.
  int most_planes = 1;
  double finest_error = 0;  // What is left if every block is kept whole.

 private:
  void add(const TileComponent& component, int index) {
    AnalysisTask above{};
    Rect area = component.area;
    for (int level = 0; level < std::max(component.levels, 1) && !area.empty();
         ++level, area = area.reduce(1)) {
      const bool has_wavelet = component.levels > 0;
      const Rect cells = has_wavelet ? area.cells(1, 1) : area;
      AnalysisTask task{{static_cast<int32_t>(area.x0), static_cast<int32_t>(area.y0),
                         static_cast<int32_t>(area.x1), static_cast<int32_t>(area.y1)},
                        level == 0 ? index : -1,
                        above.planes[0],
                        above.pitch,
                        above.x,
                        above.y};
      task.x = static_cast<int32_t>(cells.x0 & ~3);
      task.y = static_cast<int32_t>(cells.y0);
      task.pitch = static_cast<uint32_t>(round_up<int64_t>(cells.x1 - task.x, 4));
      for (int orientation = 0; orientation < (has_wavelet ? 4 : 1); ++orientation) {
        task.planes[orientation] = arena.take(uint64_t{4} * task.pitch * cells.height(), 32);
        task.scales[orientation] = 1;
        if (orientation == 0 && level + 1 < component.levels) continue;
        const uint32_t band =
            component.first_band + (orientation == 0 ? 0 : 3 * (component.levels - level - 1) + orientation);
        add_band(layout_.bands[band], index, has_wavelet ? level + 1 : 0, task);
      }
      task.first_strip = strips[level];
      task.strip_height = choose_strip_height(area);
      strips[level] +=
          static_cast<uint32_t>(strip_columns(task.area) * ceil_div(area.height(), task.strip_height));
      levels[level].push_back(above = task);
    }
  }

  void add_band(const Band& band, int component, int level, AnalysisTask& task) {
    const bool reversible = parameters_.style.reversible;
    const std::vector<Component>& components = parameters_.canvas.components;
    task.scales[band.orientation] = 1 / band.step;
    task.limits[band.orientation] = (1 << band.planes) - 1;
    most_planes = std::max<int>(most_planes, band.planes);
    const double unit =
        (reversible ? 1 : band.step) * std::exp2(components[0].depth - components[component].depth);
    const double weight =
        unit * unit * energies_[4 * level + band.orientation] *
        (parameters_.component_transform && component < 3 ? kMixedEnergies[reversible ? 1 : 0][component]
                                                          : 1);
    finest_error += weight * static_cast<double>(band.area.area()) / 6;
    std::fill_n(planes.begin() + band.first_block, band.grid.area(), band.planes);
    // The 4K tile-parts of cinema have a byte cap apart from their components'.
    const int budget = parameters_.last_resolution_last && level == 1
                           ? kCappedComponents - 1
                           : std::min(component, kCappedComponents - 1);
    EncodeBlock* block = blocks.data() + band.first_block;
    for (int64_t y = band.grid.y0; y < band.grid.y1; ++y) {
      for (int64_t x = band.grid.x0; x < band.grid.x1; ++x, ++block) {
        const Rect area = Rect{x, y, x + 1, y + 1}
                              .samples(band.block_width_log2, band.block_height_log2)
                              .intersect(band.area);
        *block = {task.planes[band.orientation] + 4 * ((area.y0 - task.y) * task.pitch + area.x0 - task.x),
                  0,
                  task.pitch,
                  static_cast<float>(weight),
                  static_cast<uint16_t>(area.width()),
                  static_cast<uint16_t>(area.height()),
                  0,
                  band.orientation,
                  static_cast<uint8_t>(budget)};
        block->capacity = slot_capacity(*block, band.planes, parameters_.is_ht());
      }
    }
  }

  const Layout& layout_;
  const CodestreamParameters& parameters_;
  std::vector<double> energies_;  // By level and orientation.
};

std::vector<PlaneShape> shapes_of(const InputFormat& input) {
  if (input.is_v210)
    return {{static_cast<size_t>(ceil_div(input.width, 6) * 16), static_cast<size_t>(input.height)}};
  PixelFormat read = input.pixels;
  if (read.model == ColourModel::kGrey) read.colours.resize(1);
  read.colours.insert(read.colours.end(), input.further_bands.begin(), input.further_bands.end());
  return plane_shapes(read, input.width, input.height);
}

uint32_t budget_under(uint64_t cap, uint64_t overhead) {
  return cap == 0 ? kNoBudget
                  : static_cast<uint32_t>(std::min<uint64_t>(cap - std::min(cap, overhead), kNoBudget - 1));
}

uint64_t samples_of(const Layout& layout) {
  uint64_t samples = 0;
  for (const TileComponent& component : layout.tile_components) samples += component.area.area();
  return samples;
}

}  // namespace

EncodePlan::EncodePlan(const InputFormat& input, const EncodeSettings& settings, uint64_t max_pixels)
    : input_(input),
      settings_(settings),
      choices_(choose_encoding(input, settings)),
      form_(choices_.parameters, settings.container, max_pixels),
      preparation_(input, choices_.converts_to_cinema),
      input_shapes_(shapes_of(input)) {
  const CodestreamParameters& parameters = form_.parameters;
  EncodeTables tables{};
  check_profile_and_caps(tables.budgets);
  tables.reversible = parameters.style.reversible;
  tables.component_transform = parameters.component_transform;
  tables.high_throughput = parameters.is_ht();
  tables.weighs_rates = choices_.caps.frame != 0 || choices_.squared_error > 0 || parameters.layers > 1;
  tables.levels = parameters.style.levels;
  tables.layers = parameters.layers;
  lay_out(tables);
}

// A frame in which no block has a byte shows both whether the headers obey the profile and what they cost.
void EncodePlan::check_profile_and_caps(Budgets& budgets) const {
  const std::vector<BlockRecord> nothing(size_t{form_.layout.blocks} * form_.layout.layers + 1);
  FrameWriter writer;
  writer.prepare(form_.outline(), {nothing.data(), nullptr});
  if (settings_.profile != Profile::kNone) {
    std::vector<uint8_t> bytes(writer.size());
    writer.copy_to(bytes.data());
    std::string rules;
    for (const std::string& rule : broken_rules(HeaderReader().read(bytes, limits::kMaxPixels),
                                                settings_.profile, settings_.frame_rate)) {
      rules += (rules.empty() ? "" : "; ") + rule;
    }
    if (!rules.empty()) {
      fail(StatusCode::kBadArgument, "in profile ", kProfileNames.at(static_cast<size_t>(settings_.profile)),
           " ", rules, ". Change the input or the settings to suit, or choose another profile");
    }
  }
  const ByteCaps& caps = choices_.caps;
  if (caps.frame != 0 && caps.frame < writer.size()) {
    fail(StatusCode::kBadArgument, "a frame may have ", caps.frame, " bytes, but its headers alone take ",
         writer.size(), "; raise bitrate or max-frame-bytes");
  }
  budgets.may_skip_planes = caps.frame != 0;
  const uint64_t samples = samples_of(form_.layout);
  // Under a quarter of a bit to a sample, a block has too few significant values to be judged by some of
  // them.
  budgets.may_estimate = budgets.may_skip_planes && form_.parameters.is_ht() && caps.component == 0 &&
                         choices_.squared_error == 0 && form_.layout.blocks >= kFewestEstimatedBlocks &&
                         32 * caps.frame >= samples;
  // An estimate looks at this many pairs of quads in each block. Under 1.25 bits to a sample, significant
  // values are still scarce, so it looks at twice as many.
  budgets.sampled_pairs = 32 * caps.frame >= 5 * samples ? 32 : 64;
  // A little is held back, since the stages only estimate the packet headers. A frame whose blocks are
  // estimated loses a little by that, so it holds back only about a bit for each block.
  const uint64_t margin = std::clamp<uint64_t>(budgets.may_estimate ? form_.layout.blocks / 8 : UINT64_MAX,
                                               caps.frame / 1500, caps.frame / 400);
  const uint64_t lengths = form_.parameters.plt ? form_.layout.packets.size() : 0;
  budgets.frame = budget_under(caps.frame, writer.size() + lengths + margin);
  for (size_t c = 0; c < kCappedComponents; ++c)
    budgets.components[c] = budget_under(caps.component, writer.component_sizes()[c] + caps.component / 400);
}

void EncodePlan::lay_out(EncodeTables tables) {
  SubbandPlanner subbands(form_);
  std::vector<EncodeBlock>& blocks = subbands.blocks;
  std::vector<BlockGroup> groups(tables.high_throughput ? 0 : ceil_div(std::ssize(blocks), kWarpSize));
  Arena arena(sizeof(EncodeTables));
  for (int level = 0; level < kMaxEncodedLevels; ++level)
    arena.place(tables.analyses[level], subbands.levels[level].size());
  std::ranges::copy(subbands.strips, tables.strips);
  arena.place(tables.sources, form_.parameters.canvas.components.size());
  arena.place(tables.blocks, blocks.size());
  arena.place(tables.groups, groups.size());
  upload_.resize(arena.end());
  preparation_.place_tables(arena);
  tables_bytes_ = arena.end();

  // The input is read only by the first level, so the later stages' memory can lie over it.
  input_offset_ = arena.take(0, kAlignment);
  const uint64_t input_end = input_offset_ + upload_bytes_of(input_shapes_);
  Arena slots;
  for (EncodeBlock& block : blocks) block.slot = slots.take(block.capacity, 4);
  slots.take(4, 4);  // Gathering reads a word ahead.
  const uint64_t scratch_bytes = group_for_encoding(blocks, subbands.planes, groups);
  tables.points_per_block = tables.weighs_rates ? 3 * subbands.most_planes + 3 : 0;
  tables.points = arena.take(blocks.size() * tables.points_per_block * sizeof(RatePoint), kAlignment);
  tables.marks = arena.take(
      tables.high_throughput ? 0 : blocks.size() * tables.points_per_block * sizeof(MqMark), kAlignment);
  tables.contexts = arena.take(
      tables.budgets.may_skip_planes ? groups.size() * kWarpSize * kContextCount * sizeof(uint32_t) : 0,
      kAlignment);
  tables.point_counts = arena.take(blocks.size(), kAlignment);
  tables.offsets = arena.take(4 * blocks.size(), kAlignment);
  const auto place_records = [&] {
    tables.records = arena.take(blocks.size() * tables.layers * sizeof(BlockRecord), kAlignment);
  };
  // When the bodies are gathered, neither the scratch memory nor the coefficients are needed. If classic
  // blocks are coded whole, the device is done with the coefficients even before it fills the slots.
  const bool overlays_slots = !tables.high_throughput && !tables.weighs_rates;
  uint64_t scratch = 0;
  if (overlays_slots) {
    place_records();
    scratch = tables.bodies = arena.take(std::max(scratch_bytes, slots.end()), kAlignment);
  } else {
    tables.slots = arena.take(slots.end(), kAlignment);
    scratch = arena.take(scratch_bytes, kAlignment);
  }
  for (BlockGroup& group : groups) group.scratch += scratch;
  arena = Arena(std::max(arena.end(), input_end));
  preparation_.place_planes(arena);
  if (!overlays_slots) place_records();
  const uint64_t planes = arena.take(std::max(subbands.arena.end(), slots.end()), kAlignment);
  (overlays_slots ? tables.slots : tables.bodies) = planes;
  device_workspace_bytes_ = arena.end();
  host_slots_ = overlays_slots ? arena.take(slots.end(), kAlignment) : tables.slots;
  host_workspace_bytes_ = arena.end();

  if (choices_.squared_error > 0) {
    const auto samples = static_cast<double>(samples_of(form_.layout));
    // Errors of under a fiftieth vanish when the samples are rounded.
    if (subbands.finest_error > std::max(choices_.squared_error, 0.02) * samples) {
      fail(StatusCode::kBadArgument, "a psnr of ", settings_.psnr,
           " dB is beyond the finest quantisation that is allowed here; lower it, or unset it to code "
           "losslessly");
    }
    tables.allowed_error =
        static_cast<float>(std::max(choices_.squared_error * samples - subbands.finest_error, 0.0));
  }
  const Workspace out(upload_.data());
  *out.at<EncodeTables>(0) = tables;
  for (int level = 0; level < kMaxEncodedLevels; ++level) {
    for (AnalysisTask& task : subbands.levels[level]) {
      task.input += planes;
      for (uint64_t& plane : task.planes) plane += planes;
    }
    std::ranges::copy(subbands.levels[level], out[tables.analyses[level]]);
  }
  for (EncodeBlock& block : blocks) block.samples += planes;
  std::ranges::copy(blocks, out[tables.blocks]);
  std::ranges::copy(groups, out[tables.groups]);
}

EncodeTables& EncodePlan::write(const Surface& input, uint8_t* to, uint8_t* base) const {
  std::memcpy(to, upload_.data(), upload_.size());
  preparation_.write(input, to, base);
  EncodeTables& tables = encode_tables(Workspace(to));
  if (to == base) tables.slots = host_slots_;
  return tables;
}

}  // namespace j2kcuda
